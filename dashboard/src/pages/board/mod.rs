//! `/board`: tasks by status and role, as lanes or as a list.

mod export;
mod remarks;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use askama::Template;
use fairway_model::config::Config;
use fairway_model::tasks::TaskRecord;
use fairway_model::text::words::Search;
use fairway_model::{Result, Role, Status, TrackId, text};

use self::export::{COLUMNS, TaskRows};
use self::remarks::Remarks;
use super::badges::{Badge, GOOD, status_name};
use super::frame::Section;
use super::markdown::Markdown;
use super::widgets::{Icon, Page};
use crate::access::Visit;
use crate::reply::Reply;
use crate::shown::{Shown, TaskRow};
use crate::tables;
use crate::tables::{Order, Select, Table};

const FILTERS: [&str; 4] = ["status", "role", "kind", "view"];
const LANE_CARDS: usize = 12;
const RECENT_CARDS: usize = 8;

pub const ORDERS: [Order<TaskRecord>; 6] = [
    ("status", |a, b| a.status.cmp(&b.status)),
    ("id", |a, b| tables::natural(&a.id).cmp(&tables::natural(&b.id))),
    ("title", |a, b| a.title.cmp(&b.title)),
    ("role", |a, b| a.owner.cmp(&b.owner)),
    ("priority", |a, b| a.rank().cmp(&b.rank())),
    ("updated", |a, b| a.updated_at.cmp(&b.updated_at)),
];

/// Which tasks a request asks for.
#[derive(Clone)]
pub struct Wanted {
    role: Option<Role>,
    /// Those that the address names. With none, a search finds tracks too.
    chosen: Vec<Status>,
    pub table: Table,
}

impl Wanted {
    /// But for the status and the search.
    pub fn fits(&self, config: &Config, task: &TaskRecord) -> bool {
        let kind = self.table.query.text("kind");
        self.role.as_ref().is_none_or(|role| config.lists_under(task, role))
            && (kind.is_empty() || task.kind.eq_ignore_ascii_case(kind))
    }

    /// In the index, which has all that was written about a task.
    pub fn search(&self, visit: &Visit, limit: usize) -> Result<(Vec<TaskRecord>, Vec<TrackId>)> {
        let fits = |task: &TaskRecord| self.fits(&visit.picture.project.config, task);
        visit.search(self.table.query.text("q"), &self.chosen, limit, fits)
    }
}

struct Lane {
    heading: Badge,
    /// Where all of it is listed.
    link: String,
    /// Finished tasks are not counted, because that would cost what history costs.
    total: Option<usize>,
    cards: Vec<TaskRow>,
}

#[derive(Template)]
#[template(path = "board.html")]
struct Board<'a> {
    p: Page<'a>,
    table: Table,
    selects: [Select; 2],
    /// With none, the page is a list.
    lanes: Vec<Lane>,
    rows: Vec<TaskRow>,
    /// Those whose memory has the words that were searched for.
    tracks: Vec<TrackId>,
    open_statuses: Vec<Status>,
    /// Counts of open tasks, in the order of `open_statuses`.
    by_role: BTreeMap<Role, Vec<usize>>,
    remarks: Remarks<'a>,
}

/// The configured states that are not terminal, then any that a task has kept although the config dropped it.
fn open_statuses(p: &Page<'_>, open: &[&TaskRecord]) -> Vec<Status> {
    let states = &p.view.config.states;
    let mut statuses: Vec<_> = states.allowed.iter().filter(|status| !states.is_terminal(status)).cloned().collect();
    for task in open {
        statuses.extend((!statuses.contains(&task.status)).then(|| task.status.clone()));
    }
    statuses
}

fn chosen_statuses(p: &Page<'_>, table: &Table, open: &[Status]) -> Result<Vec<Status>> {
    let terminal = &p.view.config.states.terminal;
    let every = [open, terminal].concat();
    let groups = [("open", open.to_vec()), ("finished", terminal.clone()), ("all", every.clone())];
    let choices: Vec<_> = every.iter().map(|status| (status.as_str(), vec![status.clone()])).chain(groups).collect();
    // Whoever searches for a task wants it found, finished or not.
    Ok(table
        .query
        .choice("status", &choices)?
        .unwrap_or_else(|| if table.is_search() { every.clone() } else { open.to_vec() }))
}

pub fn board(visit: &Visit) -> Reply {
    let mut table = Table::with_filters(visit, &FILTERS)?;
    let (p, query) = (Page::new(visit, visit.lens()), table.query.clone());
    let open: Vec<_> = p.open_tasks().map(|task| &task.record).collect();
    let open_statuses = open_statuses(&p, &open);
    let statuses = chosen_statuses(&p, &table, &open_statuses)?;
    let chosen = if query.text("status").is_empty() { Vec::new() } else { statuses.clone() };
    let wanted = Wanted { role: query.get("role")?, chosen, table: table.clone() };
    let narrowed = ["status", "q", "sort", "page", "format"].iter().any(|name| !query.text(name).is_empty());
    let as_list = query.choice("view", &[("lanes", false), ("list", true)])?.unwrap_or(false) || narrowed;

    let fits = |task: &TaskRecord| wanted.fits(p.view.config, task);
    let remarks = Remarks::of(visit, p.clone());
    // An open task is also found by any part of what its row shows.
    let mut tasks: Vec<_> = open.iter().copied().filter(|task| statuses.contains(&task.status) && fits(task)).collect();
    tasks.retain(|task| table.finds(|| remarks.words_of(task)));
    tasks.sort_by_cached_key(|task| task.rank());
    let is_listed_too = |status: &Status| !table.is_search() && !open_statuses.contains(status);
    let finished: Vec<_> = statuses.into_iter().filter(is_listed_too).collect();
    if let Some(format) = table.format {
        visit.picture.require_current()?;
        // Once the export has begun, a mistake can no longer be answered.
        query.get::<Search>("q")?;
        table.sort(&mut tasks, &ORDERS)?;
        let name = visit.file_name(table.contents("tasks"));
        return Ok(format.export(visit, &name, &COLUMNS, TaskRows::new(&tasks, finished, wanted)));
    }
    let needed = table.rows_needed();
    let (found, tracks) = table.is_search().then(|| wanted.search(visit, needed)).transpose()?.unwrap_or_default();
    let listed: HashSet<_> = found.iter().map(|task| &task.id).collect();
    tasks.retain(|task| found.len() < needed && !listed.contains(&task.id));
    tasks.splice(..0, &found);
    let done = visit.latest(&finished, needed, fits)?;
    tasks.extend(&done);
    let mut lanes = Vec::new();
    if !as_list {
        lanes.extend(open_statuses.iter().map(|status| {
            let own = || tasks.iter().copied().filter(|task| task.status == *status);
            let (heading, link) = (p.status(status), query.link("status", status));
            Lane {
                heading,
                link,
                total: Some(own().count()),
                cards: own().take(LANE_CARDS).map(|task| task.row(p.lens)).collect(),
            }
        }));
        // The banner says why this lane is empty while the database is away.
        let terminal = if visit.picture.is_current() { &p.view.config.states.terminal[..] } else { &[] };
        let cards = visit.latest(terminal, RECENT_CARDS, fits)?.iter().map(|task| task.row(p.lens)).collect();
        lanes.push(Lane {
            heading: Badge::new(GOOD, "Just finished"),
            link: query.link("status", "finished"),
            total: None,
            cards,
        });
    }
    table.sort(&mut tasks, &ORDERS)?;

    table.unfinished = done.len() + found.len() == needed;
    let mut by_role = BTreeMap::new();
    for task in &open {
        let counts = by_role.entry(task.owner.clone()).or_insert_with(|| vec![0; open_statuses.len()]);
        counts.iter_mut().zip(&open_statuses).for_each(|(count, status)| *count += usize::from(*status == task.status));
    }
    let states = open_statuses
        .iter()
        .chain(&p.view.config.states.terminal)
        .map(Status::as_str)
        .chain(if table.is_search() { ["open", "finished"] } else { ["finished", "all"] });
    let roles: BTreeSet<_> = by_role
        .keys()
        .chain(p.view.config.roles.iter().map(|role| &role.name).filter(|_| !visit.audience.is_scoped()))
        .collect();
    let usual = if table.is_search() { "Any status" } else { "Any open status" };
    let selects = [
        table.select("status", usual, states.map(|name| (name.into(), status_name(name)))),
        table.select("role", "Any role", roles.into_iter().map(|role| (role.to_string(), role.to_string()))),
    ];
    let rows = table.cut(tasks).into_iter().map(|task| task.row(p.lens)).collect();
    visit.framed(
        Section::Board,
        "Board",
        &Board { p, table, selects, lanes, rows, tracks, open_statuses, by_role, remarks },
    )
}
