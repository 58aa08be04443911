//! What failed in a period, and whether it still stands.

use std::collections::BTreeMap;

use fairway_model::review::Verdict;
use fairway_model::sessions::SessionStatus;
use fairway_model::waits::MonitorOutcome;
use fairway_model::{Event, Fact, Status, TaskId, Time, facts_of, text, vocabulary};
use fairway_state::{Task, View};
use schemars::JsonSchema;
use serde::Serialize;

use super::Period;
use super::outcomes::facts_in;

const DETAIL: usize = 200;

vocabulary! {
    pub enum FailureKind("kind of failure") {
        Check = "check",
        Monitor = "monitor",
        /// A review ended in `reject`.
        Rejection = "rejection",
        Wake = "wake",
        /// An agent's turn failed, as at a usage limit.
        Turn = "turn",
        /// An agent died, recorded nothing, or left its task in progress.
        Session = "session",
    }
}

/// The same failure, however often it happened.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct FailureRow {
    pub task_id: Option<TaskId>,
    pub kind: FailureKind,
    pub detail: String,
    pub count: usize,
    pub last_at: Time,
    /// The work has got past it since.
    pub recovered: bool,
}

/// Those that still stand, and then the others. The newest come first.
pub(super) fn failures(view: View<'_>, period: Period) -> Vec<FailureRow> {
    let of_tasks =
        view.tasks().flat_map(|task| facts_in(task, period).filter_map(move |fact| of_task(view, task, fact)));
    let mut rows = BTreeMap::<_, FailureRow>::new();
    for row in of_tasks.chain(of_sessions(view).filter(|row| period.contains(row.last_at))) {
        let key = (row.task_id.clone(), row.kind, row.detail.clone());
        let count = row.count + rows.get(&key).map_or(0, |before| before.count);
        rows.insert(key, FailureRow { count, ..row });
    }
    let mut rows: Vec<_> = rows.into_values().collect();
    rows.sort_by_key(|row| (row.recovered, std::cmp::Reverse(row.last_at)));
    rows
}

fn of_task(view: View<'_>, task: &Task, fact: &Fact) -> Option<FailureRow> {
    let is_withdrawn = || facts_of!(task, Withdrawn).any(|withdrawal| withdrawal.fact_id == fact.seq);
    let (kind, detail, recovered) = match &fact.event {
        Event::Evidence(failure) if failure.is_failure() => {
            let passed = task.evidence().any(|later| later.id > fact.seq && later.supersedes(failure));
            (FailureKind::Check, failure.command_text.clone(), passed || is_withdrawn())
        }
        Event::MonitorFinished(end) if end.result != MonitorOutcome::Pass => {
            let last = facts_of!(task, MonitorFinished).rfind(|later| later.monitor_id == end.monitor_id);
            let passed = last.is_some_and(|last| last.result == MonitorOutcome::Pass);
            (FailureKind::Monitor, format!("{}: {}", end.monitor_id, end.result), passed || is_withdrawn())
        }
        Event::Reviewed(review) if review.verdict == Verdict::Reject => {
            let approved = task.rounds.get(&review.domain).is_some_and(|round| round.approval().is_some());
            let reason = review.reason.as_deref().unwrap_or("no reason was given");
            (FailureKind::Rejection, format!("{}: {reason}", review.domain), approved)
        }
        Event::Wake(wake) if wake.state.is_failure() => {
            let is_told = wake.keys.iter().all(|key| task.mailbox.was_told(&wake.recipient, key));
            let reason = wake.reason.as_deref().unwrap_or("it did not arrive");
            let has_moved = task.last_activity.seq > fact.seq;
            (FailureKind::Wake, format!("for {}: {reason}", wake.recipient.name()), is_told || has_moved)
        }
        Event::AgentExited(exit) if exit.ending.is_setback() || exit.ending.is_failed_turn() => {
            let role = &task.runs.iter().find(|run| run.start.id == exit.start)?.start.role;
            let kind = if exit.ending.is_failed_turn() { FailureKind::Turn } else { FailureKind::Session };
            let reason = exit.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
            (kind, format!("an agent of {role} {}{reason}", exit.ending.as_deed()), task.last_activity.seq > fact.seq)
        }
        // A started agent's exit says more.
        Event::Unheard { wake } if task.mailbox.wakes.iter().any(|it| it.id == *wake && it.started_an_agent()) => {
            return None;
        }
        Event::Unheard { .. } => (FailureKind::Turn, "a woken turn failed".into(), task.last_activity.seq > fact.seq),
        _ => return None,
    };
    // A task that was forced or cancelled has not got past what was wrong with its work.
    let is_of_the_work = matches!(kind, FailureKind::Check | FailureKind::Monitor | FailureKind::Rejection);
    let met_its_gates = || !task.status.is(Status::CANCELLED) && task.overridden_gates().is_empty();
    Some(FailureRow {
        task_id: Some(task.id().clone()),
        kind,
        detail: text::excerpt(&detail, DETAIL),
        count: 1,
        last_at: fact.at,
        recovered: recovered || view.is_finished(task) && (!is_of_the_work || met_its_gates()),
    })
}

/// Those that the watcher started are among their tasks' facts.
fn of_sessions(view: View<'_>) -> impl Iterator<Item = FailureRow> {
    view.sessions().filter(|(.., session)| session.started_for.is_none()).filter_map(move |(id, presence, session)| {
        let death = presence.ended.as_ref().filter(|end| end.status != SessionStatus::Ended);
        let failure = presence.activity.as_ref().filter(|activity| activity.doing.is_failure());
        let (kind, what, stamp) = match (failure, death) {
            (Some(turn), _) => (FailureKind::Turn, turn.doing.as_str().replace('_', " "), turn.stamp()),
            (None, Some(end)) => {
                (FailureKind::Session, end.reason.clone().unwrap_or_else(|| end.status.to_string()), end.stamp())
            }
            (None, None) => return None,
        };
        let task = session.task_id.as_ref().and_then(|id| view.find_task(id));
        let is_past = |task: &Task| view.is_finished(task) || task.last_activity.seq > stamp.seq;
        Some(FailureRow {
            task_id: session.task_id.clone(),
            kind,
            detail: text::excerpt(&format!("{} ({id}): {what}", session.role), DETAIL),
            count: failure.and_then(|turn| turn.failing).map_or(1, |failing| failing.turns as usize),
            last_at: stamp.at,
            recovered: task.map_or(death.is_some(), is_past),
        })
    })
}
