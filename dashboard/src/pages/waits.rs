//! `/waits`: the rows of `fairway wait list`.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use askama::Template;
use fairway_model::{Domain, Result, Subject, TaskId, WaitId, text};
use fairway_rules::coordinator::Agenda;
use fairway_rules::waits::{Wait, WaitFilter, WaitKind, WaitState, wait_matches};
use serde_json::Value;

use super::frame::Section;
use super::rows::{Row, began};
use super::widgets::{Icon, Page, words};
use crate::access::{Lens, Visit};
use crate::export::{Format, Rows};
use crate::reply::Reply;
use crate::shown::Shown;
use crate::tables;
use crate::tables::{Order, Select, Table};

const FILTERS: [&str; 7] = ["state", "kind", "domain", "actor", "task", "track", "all"];

const ORDERS: [Order<Wait>; 6] = [
    ("state", |a, b| a.state.cmp(&b.state)),
    ("task", |a, b| a.task_id.as_ref().map(tables::natural).cmp(&b.task_id.as_ref().map(tables::natural))),
    ("actor", |a, b| a.next_actor.cmp(&b.next_actor)),
    ("on", |a, b| a.waiting_on.cmp(&b.waiting_on)),
    ("age", |a, b| began(b).cmp(&began(a))),
    ("wake", |a, b| a.last_wake_attempt_at.cmp(&b.last_wake_attempt_at)),
];

const COLUMNS: [&str; 17] = [
    "wait_id",
    "kind",
    "state",
    "task_id",
    "title",
    "track_id",
    "domain",
    "next_actor",
    "waiting_on",
    "delivery_status",
    "since",
    "expires_at",
    "last_wake_attempt_at",
    "blocking",
    "action",
    "reason",
    "suggested_command",
];

#[derive(Template)]
#[template(path = "waits.html")]
struct Waits {
    table: Table,
    selects: [Select; 5],
    rows: Vec<Row>,
}

fn title<'a>(lens: Lens<'a>, wait: &Wait) -> &'a str {
    wait.task_id.as_ref().and_then(|id| lens.view.world.tasks.get(id)).map_or("", |task| &task.title)
}

#[derive(Clone)]
struct WaitRows {
    agenda: Arc<Agenda>,
    /// Those that are yet to be written.
    ids: VecDeque<(Subject, WaitId)>,
    with_titles: bool,
}

impl Rows for WaitRows {
    fn next(&mut self, visit: &Visit, count: usize) -> Result<Option<Vec<Value>>> {
        let (lens, count) = (visit.lens(), count.min(self.ids.len()));
        let rows = self.ids.drain(..count).filter_map(|(subject, id)| {
            let wait = self.agenda.entry(&subject)?.waits.iter().find(|wait| wait.wait_id == id)?;
            let mut row = lens.value(&Wait { last_checked_at: lens.view.now, ..wait.clone() });
            if self.with_titles {
                row["title"] = lens.say(title(lens, wait)).into();
            }
            Some(row)
        });
        Ok((count > 0).then(|| rows.collect()))
    }
}

pub fn waits(visit: &Visit) -> Reply {
    let mut table = Table::with_filters(visit, &FILTERS)?;
    let (p, query) = (Page::new(visit, visit.lens()), &table.query);
    let filter = query.wait_filter()?;
    let (domain, actor) = (query.get::<Domain>("domain")?, query.text("actor"));

    let mut waits = visit.picture.agenda.list_waits(p.view, &WaitFilter { all: filter.all, ..WaitFilter::default() });
    waits.retain(|wait| p.sees_wait(wait));
    let domains: BTreeSet<_> = waits.iter().filter_map(|wait| wait.domain.as_ref().map(Domain::to_string)).collect();
    let actors: BTreeSet<_> = waits.iter().map(|wait| p.turn(&wait.next_actor)).collect();
    waits.retain(|wait| {
        let id = wait.task_id.as_ref().map_or("", TaskId::as_str);
        wait_matches(p.view, wait, &filter)
            && (domain.is_none() || domain == wait.domain)
            && (actor.is_empty() || p.turn(&wait.next_actor) == actor)
            && table.finds(|| {
                let row = wait.row(p.lens);
                let title = p.typed(title(p.lens, wait));
                format!("{id} {} {title} {} {} {}", row.wait_id, row.next_actor, row.waiting_on, row.reason)
            })
    });
    table.sort(&mut waits, &ORDERS)?;
    if let Some(format) = table.format {
        visit.picture.require_current()?;
        let (agenda, ids) =
            (visit.picture.agenda.clone(), waits.iter().map(|wait| (wait.subject.clone(), wait.wait_id.clone())));
        return Ok(format.export(
            visit,
            "waits",
            &COLUMNS,
            WaitRows { agenda, ids: ids.collect(), with_titles: format == Format::Csv },
        ));
    }
    let named = |name: &str| (name.to_owned(), words(name));
    let selects = [
        table.select("state", "Any state", WaitState::ALL.iter().map(|state| named(state.as_str()))),
        table.select(
            "kind",
            "Any kind",
            WaitKind::ALL.iter().filter(|kind| **kind != WaitKind::Task).map(|kind| named(kind.as_str())),
        ),
        table.select("domain", "Any domain", domains.into_iter().map(|name| (name.clone(), name))),
        table.select("actor", "Anyone's turn", actors.into_iter().map(|name| (name.clone(), name))),
        table.select("all", "Open only", [("true".into(), "Settled too".into())]),
    ];
    let rows = table.cut(waits).iter().map(|wait| p.wait_row(wait)).collect();
    visit.framed(Section::Waits, "Waits", &Waits { table, selects, rows })
}
