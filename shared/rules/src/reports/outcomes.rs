//! What sent work back, where it went round in circles, and which gates were stepped over.

use std::collections::BTreeMap;

use fairway_model::live::Phase;
use fairway_model::review::Verdict;
use fairway_model::waits::MonitorOutcome;
use fairway_model::{Actor, Event, Fact, Status, TaskId, Time, text, vocabulary};
use fairway_state::Task;
use schemars::JsonSchema;
use serde::Serialize;

use super::Period;

/// Twice can be bad luck.
const LOOP: usize = 3;

vocabulary! {
    /// Where a problem came to light.
    pub enum OutcomeSource("outcome source") {
        ReviewChanges = "review_changes",
        ReviewRejection = "review_rejection",
        FailedCheck = "failed_check",
        FailedMonitor = "failed_monitor",
        BlockedLiveWindow = "blocked_live_window",
        Reopened = "reopened",
    }
}

vocabulary! {
    pub enum LoopKind("loop") {
        ReviewChanges = "review_changes",
        FailedCheck = "failed_check",
        Blocked = "blocked",
        LiveRuns = "live_runs",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct OutcomeCount {
    pub source: OutcomeSource,
    pub count: usize,
    pub tasks: usize,
}

/// The same setback, three times or more on one task in the period.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Loop {
    pub task_id: TaskId,
    pub kind: LoopKind,
    pub count: usize,
    /// For `review_changes`.
    pub domain: Option<String>,
    /// For `failed_check`.
    pub command_text: Option<String>,
}

/// A close with `--force`, or a required review dropped from a started task.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Override {
    pub task_id: TaskId,
    pub at: Time,
    pub actor: Actor,
    pub overrode: String,
    pub reason: Option<String>,
}

pub(super) fn facts_in(task: &Task, period: Period) -> impl Iterator<Item = &Fact> {
    task.facts.iter().filter(move |fact| period.contains(fact.at))
}

fn sources_of(task: &Task, period: Period) -> Vec<OutcomeSource> {
    let mut sources: Vec<_> = facts_in(task, period)
        .filter_map(|fact| match &fact.event {
            Event::Reviewed(review) if review.verdict == Verdict::Changes => Some(OutcomeSource::ReviewChanges),
            Event::Reviewed(review) if review.verdict == Verdict::Reject => Some(OutcomeSource::ReviewRejection),
            Event::Evidence(evidence) if evidence.is_failure() => Some(OutcomeSource::FailedCheck),
            Event::MonitorFinished(finish) if finish.result != MonitorOutcome::Pass => {
                Some(OutcomeSource::FailedMonitor)
            }
            Event::WindowPhase(step) if step.phase == Phase::Blocked => Some(OutcomeSource::BlockedLiveWindow),
            _ => None,
        })
        .collect();
    let transitions = task.transitions();
    let reopened = transitions
        .windows(2)
        .filter(|pair| pair[0].finished && !pair[1].finished && period.contains(pair[1].created_at));
    sources.extend(reopened.map(|_| OutcomeSource::Reopened));
    sources
}

pub(super) fn outcome_sources(tasks: &[&Task], period: Period) -> Vec<OutcomeCount> {
    let by_task: Vec<_> = tasks.iter().map(|task| sources_of(task, period)).collect();
    let counted = OutcomeSource::ALL.iter().map(|&source| OutcomeCount {
        source,
        count: by_task.iter().flatten().filter(|&&found| found == source).count(),
        tasks: by_task.iter().filter(|found| found.contains(&source)).count(),
    });
    counted.filter(|outcome| outcome.count > 0).collect()
}

pub(super) fn loops(task: &Task, period: Period) -> Vec<Loop> {
    let (mut setbacks, mut phase) = (BTreeMap::<_, usize>::new(), None);
    for fact in &task.facts {
        let setback = match &fact.event {
            Event::Reviewed(review) if !review.approves() => (LoopKind::ReviewChanges, review.domain.as_str()),
            Event::Evidence(evidence) if evidence.is_failure() => (LoopKind::FailedCheck, evidence.command_text.trim()),
            Event::StatusChanged(change)
                if change.to_status.is(Status::BLOCKED) && change.from_status != change.to_status =>
            {
                (LoopKind::Blocked, "")
            }
            Event::WindowPhase(step) => match phase.replace(step.phase) {
                Some(Phase::ExecutionAuthorized) if step.phase == Phase::OperatorRunning => (LoopKind::LiveRuns, ""),
                _ => continue,
            },
            _ => continue,
        };
        *setbacks.entry(setback).or_default() += usize::from(period.contains(fact.at));
    }
    let loops = setbacks.into_iter().filter(|&(_, count)| count >= LOOP).map(|((kind, what), count)| Loop {
        task_id: task.id().clone(),
        kind,
        count,
        domain: (kind == LoopKind::ReviewChanges).then(|| what.into()),
        command_text: (kind == LoopKind::FailedCheck).then(|| what.into()),
    });
    loops.collect()
}

pub(super) fn overrides(task: &Task, period: Period) -> impl Iterator<Item = Override> {
    facts_in(task, period).filter_map(|fact| {
        let (overrode, reason) = match &fact.event {
            Event::StatusChanged(change) if !change.overridden.is_empty() => {
                (change.overridden.join("; "), &change.reason)
            }
            Event::DomainsDropped(dropped) if dropped.reason.is_some() => {
                (format!("review by {}", text::listed(&dropped.domains)), &dropped.reason)
            }
            _ => return None,
        };
        Some(Override {
            task_id: task.id().clone(),
            at: fact.at,
            actor: fact.actor.clone(),
            overrode,
            reason: reason.clone(),
        })
    })
}
