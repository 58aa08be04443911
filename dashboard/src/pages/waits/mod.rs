//! `/waits`: the rows of `fairway wait list`.

mod export;

use std::collections::{BTreeSet, HashSet};

use askama::Template;
use fairway_model::{Domain, Result, Subject, TaskId, WaitId, text};
use fairway_rules::waits::{Wait, WaitFilter, WaitKind, WaitState, wait_matches, waits_of};
use fairway_store::Scope;

use self::export::{COLUMNS, WaitRows};
use super::frame::Section;
use super::rows::{Row, began, kind_name};
use super::situation::Situation;
use super::widgets::{Icon, Page};
use crate::access::{Lens, Visit};
use crate::reply::Reply;
use crate::shown::Shown;
use crate::tables;
use crate::tables::{Order, Select, Table};

/// The page is made again at every change, so it reads the histories of no more finished tasks than this.
const MOST_FINISHED: usize = 200;

const FILTERS: [&str; 7] = ["state", "kind", "domain", "actor", "task", "track", "all"];

const ORDERS: [Order<Wait>; 6] = [
    ("state", |a, b| Situation::of_wait(a).cmp(&Situation::of_wait(b))),
    ("task", |a, b| a.task_id.as_ref().map(tables::natural).cmp(&b.task_id.as_ref().map(tables::natural))),
    ("actor", |a, b| a.next_actor.cmp(&b.next_actor)),
    ("on", |a, b| a.waiting_on.cmp(&b.waiting_on)),
    ("age", |a, b| began(b).cmp(&began(a))),
    ("wake", |a, b| a.last_wake_attempt_at.cmp(&b.last_wake_attempt_at)),
];

#[derive(Template)]
#[template(path = "waits.html")]
struct Waits {
    table: Table,
    selects: [Select; 5],
    rows: Vec<Row>,
    omits_older_tasks: bool,
}

/// Which waits a request asks for.
#[derive(Clone)]
pub struct Wanted {
    pub filter: WaitFilter,
    situation: Option<Situation>,
    domain: Option<Domain>,
    pub table: Table,
}

impl Wanted {
    /// `state` takes the states of the JSON, and the words that the rows show.
    fn of(table: &Table) -> Result<Self> {
        let query = &table.query;
        let (filter, situation) = match query.get::<WaitState>("state") {
            Ok(_) => (query.wait_filter()?, None),
            Err(_) => (query.without("state").wait_filter()?, query.get("state")?),
        };
        Ok(Self { filter, situation, domain: query.get("domain")?, table: table.clone() })
    }

    pub fn fits(&self, p: &Page<'_>, wait: &Wait) -> bool {
        let actor = self.table.query.text("actor");
        wait_matches(p.view, wait, &self.filter)
            && self.situation.is_none_or(|situation| situation == Situation::of_wait(wait))
            && (self.domain.is_none() || self.domain == wait.domain)
            && (actor.is_empty() || !wait.settled && p.turn(&wait.next_actor) == actor)
            && self.table.finds(|| words_of(p, wait))
    }
}

pub fn identity(wait: &Wait) -> (Subject, WaitId) {
    (wait.subject.clone(), wait.wait_id.clone())
}

pub fn title<'a>(lens: Lens<'a>, wait: &Wait) -> &'a str {
    wait.task_id.as_ref().and_then(|id| lens.view.world.tasks.get(id)).map_or("", |task| &task.title)
}

/// All that its row shows, and its task's notes.
fn words_of(p: &Page<'_>, wait: &Wait) -> String {
    let shown = wait.row(p.lens);
    let task = shown.task_id.as_ref().and_then(|id| p.view.task(id).ok());
    let of_task =
        task.map(|task| format!("{} {} {}", task.id(), task.title, task.notes.as_deref().unwrap_or_default()));
    let (of_task, labels) = (p.typed(&of_task.unwrap_or_default()), p.wait_row(wait).labels());
    format!("{of_task} {labels} {} {}", shown.wait_id, shown.reason)
}

/// Those that the poller keeps for as long as they matter. What else it has of a finished task, a restart would lose.
fn of_open_work(visit: &Visit, all: bool) -> Vec<&Wait> {
    let lens = visit.lens();
    let mut waits = visit.picture.agenda.list_waits(lens.view, &WaitFilter { all, ..WaitFilter::default() });
    waits.retain(|wait| {
        let is_open_work = wait.subject.task_id().is_none_or(|id| visit.holds(id));
        lens.sees_wait(wait) && (is_open_work || wait_matches(lens.view, wait, &WaitFilter::default()))
    });
    waits
}

fn selects(table: &Table, waits: &[(&Page<'_>, &Wait)]) -> [Select; 5] {
    let situations: BTreeSet<_> = waits.iter().map(|(_, wait)| Situation::of_wait(wait)).collect();
    let domains: BTreeSet<_> = waits.iter().filter_map(|(_, wait)| wait.domain.as_ref()).collect();
    let actors: BTreeSet<_> =
        waits.iter().filter(|(_, wait)| !wait.settled).map(|(p, wait)| p.turn(&wait.next_actor)).collect();
    let kinds = WaitKind::ALL.iter().filter(|kind| **kind != WaitKind::Task);
    [
        table.select("state", "Any state", situations.into_iter().map(|it| (it.to_string(), it.badge().label))),
        table.select("kind", "Any kind", kinds.map(|&kind| (kind.to_string(), kind_name(kind).into()))),
        table.select("domain", "Any domain", domains.into_iter().map(|name| (name.to_string(), name.to_string()))),
        table.select("actor", "Anyone's turn", actors.into_iter().map(|name| (name.clone(), name))),
        table.select("all", "Open only", [("true".into(), "Resolved too".into())]),
    ]
}

fn show(visit: &Visit, wanted: &Wanted, waits: Vec<(&Page<'_>, &Wait)>, omits_older_tasks: bool) -> Reply {
    let mut table = wanted.table.clone();
    let selects = selects(&table, &waits);
    let mut waits: Vec<_> = waits.into_iter().filter(|(p, wait)| wanted.fits(p, wait)).collect();
    table.sort_by(&mut waits, |(_, wait)| wait, &ORDERS)?;
    let rows = table.cut(waits).into_iter().map(|(p, wait)| p.wait_row(wait)).collect();
    visit.framed(Section::Waits, "Waits", &Waits { table, selects, rows, omits_older_tasks })
}

pub fn waits(visit: &Visit) -> Reply {
    let table = Table::with_filters(visit, &FILTERS)?;
    let (p, wanted) = (Page::new(visit, visit.lens()), Wanted::of(&table)?);
    let (mut open, task) = (of_open_work(visit, wanted.filter.all), wanted.filter.task.as_ref());
    let needs_history = task.map_or(wanted.filter.all, |id| !visit.holds(id));
    if let Some(format) = table.format {
        visit.picture.require_current()?;
        open.retain(|wait| wanted.fits(&p, wait));
        table.sort(&mut open, &ORDERS)?;
        let name = visit.file_name(table.contents("waits"));
        return Ok(format.export(visit, &name, &COLUMNS, WaitRows::new(visit, &open, needs_history, wanted)));
    }
    // The banner says why history is missing while the database is away.
    if !needs_history || !visit.picture.is_current() {
        return show(visit, &wanted, open.into_iter().map(|wait| (&p, wait)).collect(), false);
    }
    let mut ids: Vec<TaskId> = match task {
        Some(id) => vec![id.clone()],
        None => {
            let latest = visit.latest(&p.view.config.states.terminal, MOST_FINISHED + 1, |_| true)?;
            latest.iter().map(|task| task.id.clone()).collect()
        }
    };
    let omits_older_tasks = ids.len() > MOST_FINISHED;
    ids.truncate(MOST_FINISHED);
    let subjects: Vec<_> = ids.iter().map(Subject::from).collect();
    let snapshot = visit.archive(|reader| reader.snapshot(Scope::Subjects(subjects.clone()), None))?;
    visit.look_at(&snapshot, |lens| {
        let (past, listed) = (Page::new(visit, lens), open.iter().map(|wait| identity(wait)).collect::<HashSet<_>>());
        let finished = subjects.iter().flat_map(|subject| waits_of(lens.view, subject));
        let finished: Vec<_> =
            finished.filter(|wait| lens.sees_wait(wait) && !listed.contains(&identity(wait))).collect();
        let waits = open.iter().map(|&wait| (&p, wait)).chain(finished.iter().map(|wait| (&past, wait)));
        show(visit, &wanted, waits.collect(), omits_older_tasks)
    })
}
