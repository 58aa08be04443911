//! Idle time: work could have gone on, and nobody had picked it up.

use std::collections::HashMap;

use fairway_model::config::TargetType;
use fairway_model::review::{Notification, ReviewStatus};
use fairway_model::wakes::{NewsKind, WakeAttempt};
use fairway_model::{Domain, Event, Fact, Party, Span, Status, TaskId, Time, WaitId, facts_of, vocabulary};
use fairway_state::{RoundSpan, Task, View};
use schemars::JsonSchema;
use serde::Serialize;

use super::period::{covered, seconds, sum};
use super::{Cell, Durations, Period, Table};

vocabulary! {
    /// What idle work waits for.
    pub enum Pickup("kind of idle time") {
        /// It is ready, and nobody has claimed it.
        Claim = "claim",
        /// Its review is asked for, and no reviewer has the request.
        Reviewer = "reviewer",
        /// It has its verdicts, and its author has not heard.
        Author = "author",
    }
}

/// A stretch of idle time, cut to the period.
#[derive(Debug, Clone)]
pub(super) struct Stretch {
    pub awaits: Pickup,
    /// Of a review.
    pub domain: Option<Domain>,
    /// Before it was cut.
    pub began: Time,
    pub start: Time,
    pub end: Time,
    pub is_open: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct IdleRow {
    pub waiting_for: Pickup,
    pub total_seconds: f64,
    /// Stretches that had not ended when the period did.
    pub open: usize,
    pub longest_seconds: Option<f64>,
    /// The task of the longest.
    pub longest_task_id: Option<TaskId>,
    /// Of every stretch, cut to the period.
    #[serde(flatten)]
    pub stretches: Durations,
}

/// The idle time of each task that had any.
pub(super) struct Idleness<'a>(HashMap<&'a TaskId, Vec<Stretch>>);

impl<'a> Idleness<'a> {
    pub fn of(view: View<'a>, tasks: &[&'a Task], period: Period) -> Self {
        let mut children_done = HashMap::<&TaskId, Time>::new();
        for (parent, done) in view.tasks().filter_map(|task| Some((task.parent_id.as_ref()?, finished_at(view, task))))
        {
            let last = children_done.entry(parent).or_default();
            *last = done.max(*last);
        }
        let stretches = |task: &&'a Task| {
            let free_at = dependencies_done(view, task).max(children_done.get(task.id()).copied().unwrap_or_default());
            let own = unclaimed(task, free_at).into_iter().chain(unanswered(task)).map(|uncut| (uncut, None));
            let cut = own.chain(unreviewed(task)).filter_map(|((awaits, began, end), domain)| {
                let is_open = end.is_none_or(|end| end > period.until);
                let (start, end) = period.clip(began, end)?;
                Some(Stretch { awaits, domain, began, start, end, is_open })
            });
            Some((task.id(), cut.collect::<Vec<_>>())).filter(|(_, cut)| !cut.is_empty())
        };
        Self(tasks.iter().filter_map(stretches).collect())
    }

    pub fn stretches_of(&self, id: &TaskId) -> &[Stretch] {
        self.0.get(id).map_or(&[], Vec::as_slice)
    }

    /// While a task waits for several at once, it waits once.
    pub fn of_task(&self, id: &TaskId) -> Span {
        covered(self.stretches_of(id).iter().map(|stretch| (stretch.start, stretch.end)).collect())
    }

    pub fn total(&self) -> Span {
        sum(self.0.keys().map(|id| self.of_task(id)))
    }

    pub fn rows(&self) -> Vec<IdleRow> {
        let row = |&waiting_for: &Pickup| {
            let all = self.0.iter().flat_map(|(id, stretches)| stretches.iter().map(move |stretch| (*id, stretch)));
            let own: Vec<_> = all.filter(|(_, stretch)| stretch.awaits == waiting_for).collect();
            let lengths = || own.iter().map(|(id, stretch)| (stretch.end.since(stretch.start), *id));
            IdleRow {
                waiting_for,
                total_seconds: seconds(sum(lengths().map(|(length, _)| length))),
                open: own.iter().filter(|(_, stretch)| stretch.is_open).count(),
                longest_seconds: lengths().max().map(|(length, _)| seconds(length)),
                longest_task_id: lengths().max().map(|(_, id)| id.clone()),
                stretches: lengths().map(|(length, _)| length).collect(),
            }
        };
        Pickup::ALL.iter().map(row).collect()
    }
}

pub(super) fn idle_table(rows: &[IdleRow]) -> Table {
    let cells = rows.iter().filter(|row| row.stretches.count > 0).map(|row| {
        let [awaits, count, median, p90] = Cell::measure(row.waiting_for.as_str(), row.stretches);
        let (longest, total) = (Cell::seconds(row.longest_seconds), Cell::Seconds(row.total_seconds));
        [awaits, count, median, p90, longest, row.open.into(), total]
    });
    let columns = ["waiting_for", "count", "median_seconds", "p90_seconds", "longest_seconds", "open", "total_seconds"];
    Table::new("idle", columns, cells)
}

/// With no end, it is still going on.
type Uncut = (Pickup, Time, Option<Time>);

fn never() -> Time {
    Time::from_millis(i64::MAX)
}

fn finished_at(view: View<'_>, task: &Task) -> Time {
    if view.is_finished(task) { task.status_since.at } else { never() }
}

/// A finished task that the report has not read finished before its period.
fn dependencies_done(view: View<'_>, task: &Task) -> Time {
    let done = |id| match view.find_task(id) {
        Some(dependency) => finished_at(view, dependency),
        None if view.unmet_dependencies(std::slice::from_ref(id)).is_empty() => Time::default(),
        None => never(),
    };
    view.lineage(task).flat_map(|relative| &relative.dependencies).map(done).max().unwrap_or_default()
}

/// Nobody here could take a task while it was in another tracker.
fn arrived_at(task: &Task) -> Time {
    let first_state = task.facts.iter().find(|fact| matches!(fact.event, Event::StateImported(_) | Event::Claimed(_)));
    first_state.filter(|fact| matches!(fact.event, Event::StateImported(_))).map_or(task.created_at, |fact| fact.at)
}

fn unclaimed(task: &Task, free_at: Time) -> Vec<Uncut> {
    let arrived_at = arrived_at(task);
    let (mut stretches, mut since) = (Vec::new(), Some(arrived_at));
    for change in task.transitions() {
        if change.to_status.is(Status::TODO) {
            since.get_or_insert(change.created_at);
        } else if let Some(start) = since.take() {
            // An imported state, or the end of a parent, is nobody's picking it up.
            let is_start = change.to_status.is(Status::IN_PROGRESS) && change.created_at > arrived_at;
            stretches.extend(is_start.then_some((Pickup::Claim, start.max(free_at), Some(change.created_at))));
        }
    }
    stretches.extend(since.map(|start| (Pickup::Claim, start.max(free_at), None)));
    stretches
}

/// The wakes that an agent was given, and whose turns did not fail.
fn heard(task: &Task) -> impl Iterator<Item = (Time, &WakeAttempt)> {
    let is_heard = |wake: &WakeAttempt| {
        let is_posted = wake.provider.as_deref() == Some(TargetType::Notifier.as_str());
        wake.went_out() && !wake.stand_in && !is_posted && wake.recipient != Party::Escalation
    };
    task.mailbox.wakes.iter().map(|wake| (wake.created_at, &*wake.fact)).filter(move |(_, wake)| is_heard(wake))
}

/// The watcher's own notifications are among the wakes, which also say where they went.
fn shows_arrival(notice: &Notification) -> bool {
    let arrived = [ReviewStatus::NotificationDelivered, ReviewStatus::ReviewAcknowledged];
    !notice.automatic && notice.state.review_status().is_some_and(|status| arrived.contains(&status))
}

fn unreviewed(task: &Task) -> Vec<(Uncut, Option<Domain>)> {
    let rounds = if task.rounds.is_empty() { Vec::new() } else { task.round_spans() };
    let stretch = |round: RoundSpan| {
        let wait = WaitId::Review(task.id().clone(), round.domain.clone());
        let asks =
            |wake: &WakeAttempt| wake.kind == NewsKind::ReviewRequested && wake.keys.iter().any(|key| key.wait == wait);
        let taken_up =
            facts_of!(task, Notified).filter(|notice| notice.domain == round.domain && shows_arrival(notice));
        let signs = heard(task).filter(|(_, wake)| asks(wake)).map(|(at, _)| at);
        let signs = signs.chain(taken_up.map(|notice| notice.created_at)).filter(|&at| at >= round.asked_at);
        ((Pickup::Reviewer, round.asked_at, signs.chain(round.ended_at).min()), Some(round.domain.clone()))
    };
    rounds.into_iter().map(stretch).collect()
}

fn is_authors_move(fact: &Fact) -> bool {
    matches!(
        fact.event,
        Event::Claimed(_)
            | Event::StatusChanged(_)
            | Event::Routed(_)
            | Event::Evidence(_)
            | Event::Checkpoint(_)
            | Event::Handoff(_)
            | Event::Handback(_)
    )
}

/// From a call for changes, or from the approval that leaves no request open.
fn unanswered(task: &Task) -> Vec<Uncut> {
    let verdicts: Vec<_> = facts_of!(task, Reviewed).collect();
    let rounds = if verdicts.is_empty() { Vec::new() } else { task.round_spans() };
    let mut stretches = Vec::<Uncut>::new();
    for verdict in verdicts {
        let at = verdict.created_at;
        let awaits_another =
            rounds.iter().any(|round| round.asked_at <= at && round.ended_at.is_none_or(|end| end > at));
        let is_idle_already = stretches.last().is_some_and(|(.., end)| end.is_none_or(|end| end > at));
        let is_late = task.completed_at.is_some() && task.status_since.seq < verdict.id;
        if verdict.approves() && awaits_another || is_idle_already || is_late {
            continue;
        }
        let moved = task.facts.iter().find(|fact| fact.seq > verdict.id && is_authors_move(fact)).map(|fact| fact.at);
        let told = heard(task).find(|(_, wake)| wake.kind != NewsKind::ReviewRequested && wake.as_of >= verdict.id);
        stretches.push((Pickup::Author, at, moved.into_iter().chain(told.map(|(at, _)| at)).min()));
    }
    stretches
}
