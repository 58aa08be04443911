//! Findings: a task's failures of one class, and whether anything has settled them.

use std::collections::BTreeMap;

use fairway_model::failures::{FailureClass, FindingId};
use fairway_model::review::ReviewStatus;
use fairway_model::tasks::{Evidence, EvidenceResult};
use fairway_model::{Error, NextStep, Result, Role, Seq, Stamp, TaskId, Time, facts_of, text, vocabulary};
use fairway_state::{Task, View};
use schemars::JsonSchema;
use serde::Serialize;

use super::follow_up::{follow_up_covering, follow_up_for};
use super::{Classifier, FollowUp};
use crate::waits::{ReviewWaitState, Wait, WaitState, handback_row, review_waits};

/// From this many open failures on, a class calls for a follow-up and not for another try.
const REPEATED: usize = 2;

vocabulary! {
    /// What decided a class.
    pub enum Basis("basis") {
        Fact = "fact",
        /// `--failure-class`, or what `fairway check` saw in the output.
        Recorded = "recorded",
        Rule = "rule",
        None = "none",
    }
}

vocabulary! {
    pub enum SettledBy("settlement") {
        SupersededByPass = "superseded_by_pass",
        FollowUpExists = "follow_up_exists",
        SourceTaskTerminal = "source_task_terminal",
    }
}

/// The description is of the newest failure.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Finding {
    pub finding_id: FindingId,
    pub task_id: TaskId,
    pub failure_class: FailureClass,
    pub basis: Basis,
    pub reason: String,
    pub owner: Role,
    pub command_text: Option<String>,
    pub artifact_path: Option<String>,
    pub occurrences: usize,
    /// The facts that show it.
    pub fact_ids: Vec<Seq>,
    pub first_seen_at: Time,
    pub last_seen_at: Time,
    pub settled_by: Option<SettledBy>,
    /// For an open finding that has a class.
    pub recommended_follow_up: Option<FollowUp>,
    /// Made of ids alone, so it is safe in a prompt.
    pub suggested_command: Option<NextStep>,
}

/// The open failures of one class, over all tasks.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ClassCount {
    pub failure_class: FailureClass,
    pub occurrences: usize,
    pub task_ids: Vec<TaskId>,
    /// It has a class, and has happened at least twice.
    pub repeated: bool,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct FailureRouting {
    /// No finding is open.
    pub ok: bool,
    pub summary: Vec<ClassCount>,
    /// Most often seen first.
    pub findings: Vec<Finding>,
    pub settled: Vec<Finding>,
}

struct Failure<'a> {
    class: FailureClass,
    basis: Basis,
    reason: String,
    fact: Stamp,
    evidence: Option<&'a Evidence>,
    passed_since: bool,
}

impl Failure<'_> {
    fn shown_by_fact(class: FailureClass, reason: String, fact: Stamp) -> Self {
        Self { class, basis: Basis::Fact, reason, fact, evidence: None, passed_since: false }
    }
}

pub(crate) fn class_of(evidence: &Evidence, classifier: &Classifier<'_>) -> (FailureClass, Basis, String) {
    // A command that failed has usually written nothing, so only a pass is blamed on its artifact.
    if evidence.result == EvidenceResult::Pass {
        return (FailureClass::ArtifactContract, Basis::Fact, "the command passed, and left no artifact".into());
    }
    if let Some(class) = evidence.failure_class {
        return (class, Basis::Recorded, "the evidence names this class".into());
    }
    match evidence.notes.iter().chain([&evidence.command_text]).find_map(|text| classifier.classify(text)) {
        Some((class, phrase)) => (class, Basis::Rule, format!("the evidence fits the rule \"{phrase}\"")),
        None => (FailureClass::Unclassified, Basis::None, "the evidence fits no rule".into()),
    }
}

fn failed_evidence<'t>(task: &'t Task, classifier: &Classifier<'_>) -> Vec<Failure<'t>> {
    let failures = task.evidence().filter(|evidence| evidence.is_failure()).map(|evidence| {
        let (class, basis, reason) = class_of(&evidence, classifier);
        let mut later = task.evidence().rev().take_while(|later| later.id > evidence.id);
        let passed_since = later.any(|later| later.supersedes(evidence.fact));
        Failure { class, basis, reason, fact: evidence.stamp(), evidence: Some(evidence.fact), passed_since }
    });
    failures.collect()
}

fn uncommitted_after_review(task: &Task) -> Option<Failure<'_>> {
    let seen = task.sighting().filter(|seen| !seen.uncommitted_paths.is_empty())?;
    let mut rounds = task.rounds.values().filter(|round| round.asked.is_some() || round.verdict.is_some()).peekable();
    let reviewed = rounds.peek().is_some() && rounds.all(|round| round.approval().is_some());
    let reason = format!("it is approved, with {} uncommitted", text::counted(seen.uncommitted_paths.len(), "file"));
    reviewed.then(|| Failure::shown_by_fact(FailureClass::CommitBoundary, reason, seen.stamp()))
}

fn undelivered_handoffs<'t>(view: View<'_>, task: &'t Task) -> Vec<Failure<'t>> {
    const FAILED: &str = "failed";
    const WENT_STALE: &str = "went stale undelivered";
    let reviews = if task.rounds.is_empty() { Vec::new() } else { review_waits(view, task) };
    let reviews = reviews.into_iter().filter_map(|wait| {
        let arrived = matches!(wait.status, ReviewStatus::NotificationDelivered | ReviewStatus::ReviewAcknowledged);
        let how = match wait.state {
            ReviewWaitState::NotificationFailed => FAILED,
            ReviewWaitState::Stale if !arrived => WENT_STALE,
            _ => return None,
        };
        Some((format!("the request for review by {} {how}", wait.domain), task.rounds.get(&wait.domain)?.clock()?))
    });
    let handbacks = facts_of!(task, Handback).filter_map(|handback| {
        let row = Some(handback_row(view, task, &handback)).filter(Wait::is_stuck)?;
        let how = if row.state == WaitState::Stale { WENT_STALE } else { FAILED };
        Some((format!("the handback to {} {how}", handback.to_role), handback.stamp()))
    });
    let failures = reviews.chain(handbacks);
    failures.map(|(reason, fact)| Failure::shown_by_fact(FailureClass::UndeliveredHandoff, reason, fact)).collect()
}

/// Open and settled failures of one class are separate findings.
pub(crate) fn findings_of(view: View<'_>, task: &Task, classifier: &Classifier<'_>) -> Vec<Finding> {
    let mut failures = failed_evidence(task, classifier);
    failures.extend(undelivered_handoffs(view, task).into_iter().chain(uncommitted_after_review(task)));
    failures.sort_by_key(|failure| failure.fact);
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for failure in failures {
        let settled_by = if failure.passed_since {
            Some(SettledBy::SupersededByPass)
        } else if follow_up_covering(view, task, failure.class, failure.fact).is_some() {
            Some(SettledBy::FollowUpExists)
        } else {
            view.is_finished(task).then_some(SettledBy::SourceTaskTerminal)
        };
        groups.entry((failure.class, settled_by)).or_default().push(failure);
    }
    groups.into_iter().map(|((_, settled_by), failures)| finding_of(view, task, &failures, settled_by)).collect()
}

fn finding_of(view: View<'_>, task: &Task, failures: &[Failure<'_>], settled_by: Option<SettledBy>) -> Finding {
    let (first, newest) = (&failures[0], &failures[failures.len() - 1]);
    let finding_id = FindingId { task_id: task.id().clone(), class: newest.class };
    let recommended_follow_up = follow_up_for(view, task, newest.class).filter(|_| settled_by.is_none());
    let suggested_command = match recommended_follow_up {
        Some(_) => NextStep::ApplyFollowUp(finding_id.clone()),
        None => NextStep::ShowTask(task.id().clone()),
    };
    Finding {
        task_id: task.id().clone(),
        failure_class: newest.class,
        basis: newest.basis,
        reason: newest.reason.clone(),
        owner: task.owner.clone(),
        command_text: newest.evidence.map(|evidence| evidence.command_text.clone()),
        artifact_path: newest.evidence.and_then(|evidence| evidence.artifact_path.clone()),
        occurrences: failures.len(),
        fact_ids: failures.iter().map(|failure| failure.fact.seq).collect(),
        first_seen_at: first.fact.at,
        last_seen_at: newest.fact.at,
        settled_by,
        recommended_follow_up,
        suggested_command: settled_by.is_none().then_some(suggested_command),
        finding_id,
    }
}

pub fn failure_routing<'t>(view: View<'_>, tasks: impl IntoIterator<Item = &'t Task>) -> FailureRouting {
    let classifier = Classifier::new(view.config);
    FailureRouting::of(tasks.into_iter().flat_map(|task| findings_of(view, task, &classifier)))
}

impl FailureRouting {
    pub fn of(all: impl Iterator<Item = Finding>) -> Self {
        let (mut findings, settled): (Vec<_>, Vec<_>) = all.partition(|finding| finding.settled_by.is_none());
        findings.sort_by_key(|finding| std::cmp::Reverse((finding.occurrences, finding.last_seen_at)));
        let count = |&failure_class: &FailureClass| {
            let of_class = || findings.iter().filter(|finding| finding.failure_class == failure_class);
            let occurrences = of_class().map(|finding| finding.occurrences).sum();
            let task_ids = of_class().map(|finding| finding.task_id.clone()).collect();
            let repeated = occurrences >= REPEATED && failure_class != FailureClass::Unclassified;
            (occurrences > 0).then_some(ClassCount { failure_class, occurrences, task_ids, repeated })
        };
        let summary = FailureClass::ALL.iter().filter_map(count).collect();
        Self { ok: findings.is_empty(), summary, findings, settled }
    }
}

pub fn open_finding(view: View<'_>, task: &Task, id: &FindingId) -> Result<Finding> {
    let findings = findings_of(view, task, &Classifier::new(view.config));
    // Open ones come first.
    let Some(finding) = findings.into_iter().find(|finding| finding.finding_id == *id) else {
        return Err(Error::not_found(format!("there is no finding {id}")).advise("see {}", [NextStep::ListFindings]));
    };
    let Some(settled_by) = finding.settled_by else { return Ok(finding) };
    Err(match follow_up_covering(view, task, id.class, Stamp::default()) {
        Some(existing) => Error::conflict(format!("{id} has the follow-up {existing} already"))
            .advise("see {}", [NextStep::ShowTask(existing.clone())]),
        None => Error::refused(format!("{id} is settled: {settled_by}")).advise("see {}", [NextStep::ListFindings]),
    })
}
