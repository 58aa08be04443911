//! The checks on the content under review.

use fairway_model::git::{Content, RanOn};
use fairway_model::tasks::{Evidence, EvidenceResult};
use fairway_model::waits::{MonitorKind, MonitorOutcome};
use fairway_model::{Recorded, facts_of, vocabulary};
use fairway_state::{Task, View};
use schemars::JsonSchema;
use serde::Serialize;

use crate::gates::{GateKind, counts_for, gates_of, red_runs};

vocabulary! {
    /// Worst first.
    pub enum CheckState("result") {
        Fail = "fail",
        /// It is required, and has no result on this content.
        Missing = "missing",
        /// It is running, or was partial, skipped or blocked.
        Incomplete = "incomplete",
        Pass = "pass",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct CheckRow {
    pub result: CheckState,
    /// A declared check, a command, or a CI run.
    pub name: String,
    /// Someone typed the result in, and Fairway did not see the run.
    pub reported: bool,
    /// Of one that did not pass.
    pub notes: Option<String>,
}

impl CheckRow {
    fn new(result: CheckState, name: String) -> Self {
        Self { result, name, reported: false, notes: None }
    }

    fn of(evidence: &Evidence) -> Self {
        let result = match evidence.result {
            EvidenceResult::Pass if !evidence.is_failure() => CheckState::Pass,
            EvidenceResult::Pass | EvidenceResult::Fail => CheckState::Fail,
            EvidenceResult::Partial | EvidenceResult::Skipped | EvidenceResult::Blocked => CheckState::Incomplete,
        };
        let ci_run = evidence.ci.as_ref().map(|run| &run.name);
        let name = ci_run.or(evidence.check.as_ref()).unwrap_or(&evidence.command_text).clone();
        let notes = evidence.notes.clone().filter(|_| result != CheckState::Pass);
        Self { reported: !evidence.witnessed && ci_run.is_none(), notes, ..Self::new(result, name) }
    }
}

/// Each check once, failures first. A failure that still holds the task up hides any later word that it passed.
pub(super) fn checks_on(view: View<'_>, task: &Task, content: Option<&Content>) -> Vec<CheckRow> {
    // Gates judge what git showed last, which may have moved on from what was routed.
    let is_current =
        content.zip(task.sighting()).is_none_or(|(content, seen)| seen.covers(content) || seen.is_stacked_as(content));
    let ran_on_it = |ran_on: Option<&RanOn>| match (ran_on, content) {
        (Some(RanOn::Files(files)), Some(content)) => files.same_as(content),
        _ => false,
    };
    let red: Vec<_> = red_runs(task).into_iter().filter(|_| is_current).flat_map(|run| run.fact_ids).collect();
    let bears = |it: &Recorded<&Evidence>| {
        let is_withdrawn = facts_of!(task, Withdrawn).any(|withdrawal| withdrawal.fact_id == it.id);
        // A forge's run holds only for the newest push.
        let ran_here = it.ci.is_none() && ran_on_it(it.ran_on.as_ref());
        red.contains(&it.id) || !is_withdrawn && (ran_here || is_current && counts_for(task, it))
    };
    let mut evidence: Vec<_> = task.evidence().rev().filter(bears).collect();
    evidence.sort_by_key(|it| !red.contains(&it.id));
    let runs = task.monitors.iter().rev().filter(|run| run.monitor.kind == MonitorKind::Ci).filter_map(|run| {
        let result = match &run.result {
            Some(end) if red.contains(&end.id) => CheckState::Fail,
            _ if !ran_on_it(run.monitor.ran_on.as_ref()) => return None,
            Some(end) if end.result == MonitorOutcome::Pass => CheckState::Pass,
            _ => CheckState::Incomplete,
        };
        Some(CheckRow::new(result, format!("CI run {}", run.monitor.monitor_id)))
    });
    // Only its gate knows of a declared check that has not run.
    let gates =
        gates_of(view, task).into_iter().filter(|gate| gate.kind == GateKind::Check && gate.name != "no_failure");
    let declared = gates.map(|gate| match gate.ok && is_current {
        true => CheckRow::new(CheckState::Pass, gate.name),
        false => CheckRow::new(CheckState::Missing, gate.name),
    });
    let mut names = std::collections::HashSet::new();
    let rows = evidence.iter().map(|evidence| CheckRow::of(evidence)).chain(runs).chain(declared);
    let mut rows: Vec<_> = rows.filter(|row| names.insert(row.name.clone())).collect();
    rows.sort_by_key(|row| row.result);
    rows
}
