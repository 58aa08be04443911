//! A monitor as a wait.

use fairway_model::waits::{Monitor, MonitorOutcome};
use fairway_model::wakes::NewsKind;
use fairway_model::{NextStep, Occasion, Party, TaskId, Time, WaitId};
use fairway_state::{MonitorRun, Task, View};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Action, Turn, Wait, WaitKind, WaitState};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct MonitorRow {
    pub task_id: TaskId,
    #[serde(flatten)]
    pub monitor: Monitor,
    /// `active`, `done` or `blocked`.
    pub status: &'static str,
    pub result: Option<MonitorOutcome>,
    pub artifact_path: Option<String>,
    pub duration_seconds: Option<f64>,
    pub notes: Option<String>,
    pub started_at: Time,
    pub finished_at: Option<Time>,
}

pub fn run_row(run: &MonitorRun, task_id: &TaskId) -> MonitorRow {
    let end = run.result.as_ref();
    MonitorRow {
        task_id: task_id.clone(),
        monitor: run.monitor.fact.clone(),
        status: end.map_or("active", |end| if end.result == MonitorOutcome::Blocked { "blocked" } else { "done" }),
        result: end.map(|end| end.result),
        artifact_path: end.and_then(|end| end.artifact_path.clone()),
        duration_seconds: end.and_then(|end| end.duration_seconds),
        notes: end.and_then(|end| end.notes.clone()),
        started_at: run.monitor.created_at,
        finished_at: end.map(|end| end.created_at),
    }
}

pub fn monitor_rows(view: View<'_>, task: Option<&TaskId>, finished_too: bool) -> Vec<MonitorRow> {
    let tasks = view.tasks().filter(|held| task.is_none_or(|id| id == held.id()));
    let rows = tasks.flat_map(|task| task.monitors.iter().map(|run| run_row(run, task.id())));
    rows.filter(|row| finished_too || row.result.is_none()).collect()
}

pub(super) fn monitor_row(view: View<'_>, task: &Task, run: &MonitorRun) -> Wait {
    let (monitor, id) = (&run.monitor, &run.monitor.monitor_id);
    let starter = if matches!(run.starter, Party::User(_)) { task.author_party() } else { run.starter.clone() };
    let mut row = Wait::new(
        WaitId::Monitor(id.clone()),
        WaitKind::Monitor,
        task.id().into(),
        starter.clone(),
        monitor.created_at,
    );
    (row.waiting_on, row.wake_when) = (format!("{} monitor {id}", monitor.kind), "monitor_finished");
    match monitor.deadline {
        Some(deadline) => row.expire(Some(deadline), "manual"),
        None => row.expire(view.config.response_due(monitor.created_at), "notification_ack_timeout"),
    }
    row.commit_sha = monitor.commit_sha.clone();
    row.outcome = run.result.as_ref().map(|end| end.result.as_str());
    match &run.result {
        Some(end) => {
            let reason = format!("{} finished: {}", row.waiting_on, end.result);
            // Another check of the same commit says nothing of this one, so it does not take this one's news away.
            let is_known = task.mailbox.was_told(&starter, &row.wait_id.key(Occasion::Recorded { fact: end.id }));
            let is_of_other_commit = |later: &Monitor| {
                later.commit_sha.as_ref().zip(monitor.commit_sha.as_ref()).is_some_and(|(new, old)| new != old)
            };
            let repeated = task
                .monitors
                .iter()
                .rev()
                .take_while(|later| later.monitor.id > end.id)
                .filter(|later| later.monitor.kind == monitor.kind)
                .any(|later| is_known || is_of_other_commit(&later.monitor));
            let moved_on = task.status_since.seq > end.id && (is_known || end.result == MonitorOutcome::Pass);
            (row.state, row.since) = (WaitState::Ready, end.created_at);
            if view.is_finished(task) || moved_on || repeated {
                row.settle(WaitState::Ready, reason);
                row.announce(NewsKind::Settled, Occasion::Recorded { fact: end.id });
            } else {
                row.advise(Action::ActOnMonitorResult, reason, Some(NextStep::Acknowledge(row.wait_id.clone())));
                row.fire(NewsKind::Ready, Occasion::Recorded { fact: end.id }, starter);
            }
        }
        None if !view.has_passed(row.expires_at) => {
            row.next_actor = Turn::Monitor(monitor.kind, id.clone());
            row.advise(
                Action::AwaitMonitor,
                format!("{} is running", row.waiting_on),
                Some(NextStep::Await(row.wait_id.clone())),
            );
        }
        None if view.is_finished(task) => row.settle(WaitState::Cancelled, format!("the task is {}", task.status)),
        None => {
            (row.state, row.since) = (WaitState::Stale, row.expires_at.unwrap_or(row.since));
            let finish = NextStep::FinishMonitor(id.clone());
            row.advise(Action::InspectMonitor, format!("{} has no result in time", row.waiting_on), Some(finish));
            row.fire(NewsKind::Stale, Occasion::Stale { fact: monitor.id }, starter);
        }
    }
    row
}
