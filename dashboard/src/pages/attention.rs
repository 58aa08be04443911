//! `/`: what needs attention now. It is the coordinator's plan, grouped for a person.

use std::collections::BTreeMap;

use askama::Template;
use fairway_model::{NextStep, text};
use fairway_rules::coordinator::{Class, Halt, PlanAction};
use fairway_rules::waits::Action;

use super::badges::{ACT, BLOCKED, Badge, Look, MERGE, PERSON, STALE, WAITING, status_name};
use super::frame::Section;
use super::rows::Row;
use super::widgets::{Command, Icon, Page};
use crate::access::Visit;
use crate::query::Query;
use crate::reply::Reply;
use crate::tables::Table;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Need {
    Halted(Halt),
    Move,
    Waiting,
    Merge,
}

/// In the order shown: the name in a URL, the heading, and how many rows fit before the rest are a link.
pub(super) const NEEDS: [(Need, &str, &str, Look, usize); 6] = [
    (Need::Halted(Halt::Person), "person", "Needs a person", PERSON, 20),
    (Need::Halted(Halt::Stuck), "stuck", "Overdue or failed", STALE, 12),
    (Need::Halted(Halt::Blocked), "blocked", "Blocked", BLOCKED, 5),
    (Need::Move, "move", "Someone's move", ACT, 10),
    (Need::Waiting, "waiting", "Waiting", WAITING, 10),
    (Need::Merge, "merge", "Ready to merge", MERGE, 10),
];

impl Need {
    /// Work that is going on or yet to be claimed needs nothing. It is on the board.
    pub(super) fn of(action: &PlanAction) -> Option<Self> {
        action.halt().map(Self::Halted).or_else(|| match action.classification {
            Class::Actionable if action.action == Action::RunMergeReady => Some(Self::Merge),
            Class::Actionable | Class::Reconcile => Some(Self::Move),
            Class::Waiting => action.wait.as_ref().map(|_| Self::Waiting),
            Class::Upkeep => action.wait.as_ref().map(|_| Self::Move),
            _ => None,
        })
    }
}

pub(super) fn actions(visit: &Visit, wanted: impl Fn(&PlanAction) -> bool) -> Vec<&PlanAction> {
    let lens = visit.lens();
    visit
        .picture
        .plan()
        .actions
        .iter()
        .map(AsRef::as_ref)
        .filter(|action| wanted(action) && lens.sees_action(action))
        .collect()
}

/// What the tab's title counts: the things that will not move by themselves.
pub fn urgent_count(visit: &Visit) -> usize {
    actions(visit, |action| action.halt().is_some()).len()
}

struct Group {
    name: &'static str,
    heading: Badge,
    total: usize,
    is_chosen: bool,
    rows: Vec<Row>,
}

#[derive(Template)]
#[template(path = "attention.html")]
struct Attention<'a> {
    p: Page<'a>,
    groups: Vec<Group>,
    /// Pages through one group, when only that one was asked for.
    table: Option<Table>,
    /// "9 open tasks", and how they divide among the board's lanes.
    open: (String, String),
    /// How to begin, if tasks can start and none has.
    beginning: Option<Command>,
}

fn open_work(p: &Page<'_>) -> (String, String) {
    let mut counts = BTreeMap::new();
    for task in p.open_tasks() {
        let lane = p.view.config.states.allowed.iter().position(|status| *status == task.status);
        *counts.entry((lane, &task.status)).or_default() += 1;
    }
    let lanes = counts.iter().map(|((_, status), count)| format!("{count} {}", status_name(status).to_lowercase()));
    (text::counted(counts.values().sum(), "open task"), text::listed(lanes))
}

pub fn attention(visit: &Visit) -> Reply {
    let (p, query) = (Page::new(visit, visit.lens()), Query::parse(visit.uri.query(), ["only", "page"])?);
    let only = query.choice("only", &NEEDS.map(|(need, name, ..)| (name, need)))?;
    let mut table = only.map(|_| Table::new(query)).transpose()?;
    let groups = NEEDS.map(|(need, name, heading, look, most)| {
        let mut shown = actions(visit, |action| Need::of(action) == Some(need));
        let total = shown.len();
        match &mut table {
            Some(table) if only == Some(need) => shown = table.cut(shown),
            Some(_) => shown.clear(),
            None => shown.truncate(most),
        }
        Group {
            name,
            heading: Badge::new(look, heading),
            total,
            is_chosen: only == Some(need),
            rows: shown.into_iter().map(|action| p.action_row(action)).collect(),
        }
    });
    let standing = &visit.picture.plan().tasks;
    let is_unbegun = p.is_local() && standing.active.is_empty() && !standing.ready.is_empty();
    let (open, beginning) = (open_work(&p), is_unbegun.then(|| p.command(NextStep::ClaimNext)));
    visit.framed(Section::Attention, "Attention", &Attention { p, groups: groups.into(), table, open, beginning })
}
