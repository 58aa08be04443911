//! Measured waiting: time spent blocked, and time spent on unanswered requests for review.

use std::collections::BTreeMap;

use fairway_model::{Domain, Role, Span, Status, Time, facts_of};
use fairway_state::Task;
use schemars::JsonSchema;
use serde::Serialize;

use super::period::{covered, seconds, sum};
use super::{Durations, Period};

/// A stretch of waiting that touches the period.
#[derive(Debug, Clone, Copy)]
pub(super) struct Interval {
    /// Its part in the period.
    inside: (Time, Time),
    /// Its whole length, if it came to its proper end in the period.
    completed: Option<Span>,
    open: bool,
}

impl Interval {
    fn new(period: Period, start: Time, end: Option<Time>, completed: bool) -> Option<Self> {
        let ended = end.filter(|&end| end <= period.until);
        let completed = ended.filter(|_| completed).map(|end| end.since(start));
        // Clocks can step back between two facts.
        Some(Self { inside: period.clip(start, end.map(|end| end.max(start)))?, completed, open: ended.is_none() })
    }
}

/// One task's waiting.
pub(super) struct TaskWaits<'a> {
    pub task: &'a Task,
    pub blocked: Vec<Interval>,
    pub reviews: Vec<(Domain, Interval)>,
}

impl<'a> TaskWaits<'a> {
    pub fn of(task: &'a Task, period: Period) -> Self {
        let (mut blocked, mut since) = (Vec::new(), None);
        for transition in task.transitions() {
            if transition.to_status.is(Status::BLOCKED) {
                since.get_or_insert(transition.created_at);
            } else {
                blocked.extend(
                    since.take().and_then(|start| Interval::new(period, start, Some(transition.created_at), true)),
                );
            }
        }
        blocked.extend(since.and_then(|start| Interval::new(period, start, None, false)));
        let rounds = if task.rounds.is_empty() { Vec::new() } else { task.round_spans() };
        let reviews = rounds.into_iter().filter_map(|round| {
            Some((round.domain, Interval::new(period, round.asked_at, round.ended_at, round.verdict.is_some())?))
        });
        Self { task, blocked, reviews: reviews.collect() }
    }

    pub fn blocked_time(&self) -> Span {
        covered(self.blocked.iter().map(|interval| interval.inside).collect())
    }

    /// While several reviews are awaited at once, the task waits once.
    pub fn review_time(&self) -> Span {
        covered(self.reviews.iter().map(|(_, interval)| interval.inside).collect())
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, JsonSchema)]
pub struct Waiting {
    /// Only the time inside the period, with waits that are still open.
    pub total_seconds: f64,
    /// Waits that had not ended when the period did.
    pub open: usize,
    /// The whole lengths of the waits that were answered or unblocked in the period.
    #[serde(flatten)]
    pub ended: Durations,
}

impl Waiting {
    fn of(intervals: &[Interval]) -> Self {
        Self {
            total_seconds: seconds(sum(intervals.iter().map(|interval| interval.inside.1.since(interval.inside.0)))),
            open: intervals.iter().filter(|interval| interval.open).count(),
            ended: intervals.iter().filter_map(|interval| interval.completed).collect(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct DomainRow {
    pub domain: Domain,
    #[serde(flatten)]
    pub waiting: Waiting,
    pub verdicts: usize,
    /// Verdicts of `changes` or `reject`.
    pub changes_requested: usize,
    pub usefulness_ratio: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct RoleRow {
    pub role: Role,
    #[serde(flatten)]
    pub waiting: Waiting,
}

pub(super) fn ratio(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

pub(super) fn by_domain(tasks: &[TaskWaits<'_>], period: Period) -> Vec<DomainRow> {
    let mut domains = BTreeMap::<&Domain, (Vec<Interval>, usize, usize)>::new();
    for waits in tasks {
        for (domain, interval) in &waits.reviews {
            domains.entry(domain).or_default().0.push(*interval);
        }
        for review in facts_of!(waits.task, Reviewed).filter(|review| period.contains(review.created_at)) {
            let (_, verdicts, changes) = domains.entry(&review.fact.domain).or_default();
            *verdicts += 1;
            *changes += usize::from(!review.approves());
        }
    }
    let rows = domains.into_iter().map(|(domain, (intervals, verdicts, changes_requested))| DomainRow {
        domain: domain.clone(),
        waiting: Waiting::of(&intervals),
        verdicts,
        changes_requested,
        usefulness_ratio: ratio(changes_requested, verdicts),
    });
    rows.collect()
}

pub(super) fn by_role(tasks: &[TaskWaits<'_>]) -> Vec<RoleRow> {
    let mut roles = BTreeMap::<&Role, Vec<Interval>>::new();
    for waits in tasks.iter().filter(|waits| !waits.blocked.is_empty()) {
        roles.entry(&waits.task.owner).or_default().extend(&waits.blocked);
    }
    roles
        .into_iter()
        .map(|(role, intervals)| RoleRow { role: role.clone(), waiting: Waiting::of(&intervals) })
        .collect()
}
