//! Monitors: a CI run, a deploy or the like that a task is waiting for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Action, Wait, WaitKind, WaitState};
use crate::store::Transaction;
use crate::tasks::Task;
use crate::wakes::NewsKind;
use crate::{Error, Event, Fact, MonitorId, Party, Recorded, Result, Scope, TaskId, Time, View, Writer, text};

vocabulary! {
    #[derive(Default)]
    pub enum MonitorKind("kind of monitor") {
        Ci = "ci",
        Deploy = "deploy",
        Uat = "uat",
        Commit = "commit",
        #[default]
        Other = "other",
    }
}

vocabulary! {
    pub enum MonitorOutcome("result") {
        Pass = "pass" | "success" | "passed",
        Fail = "fail" | "failure" | "failed",
        Blocked = "blocked",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Monitor {
    pub monitor_id: MonitorId,
    pub kind: MonitorKind,
    /// The `[[monitors]]` entry that the watcher polls. With none, someone runs `monitor finish`.
    pub using: Option<String>,
    /// What is being watched, such as a pull request's number or a run's id.
    pub reference: Option<String>,
    pub branch: Option<String>,
    pub commit_sha: Option<String>,
    pub deadline: Option<Time>,
    /// These five are notes for people. None is ever run.
    pub owner: Option<String>,
    pub process: Option<String>,
    pub command: Option<String>,
    pub success: Option<String>,
    pub failure: Option<String>,
}

impl Monitor {
    pub fn new(monitor_id: MonitorId, kind: MonitorKind) -> Self {
        Self {
            monitor_id,
            kind,
            using: None,
            reference: None,
            branch: None,
            commit_sha: None,
            deadline: None,
            owner: None,
            process: None,
            command: None,
            success: None,
            failure: None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MonitorResult {
    pub monitor_id: MonitorId,
    pub result: MonitorOutcome,
    pub artifact_path: Option<String>,
    pub duration_seconds: Option<f64>,
    pub notes: Option<String>,
}

#[derive(Debug, Clone)]
pub struct MonitorRun {
    pub monitor: Recorded<Monitor>,
    pub starter: Party,
    pub result: Option<Recorded<MonitorResult>>,
}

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

impl MonitorRun {
    pub fn row(&self, task_id: &TaskId) -> MonitorRow {
        let end = self.result.as_ref();
        MonitorRow {
            task_id: task_id.clone(),
            monitor: self.monitor.fact.clone(),
            status: end.map_or("active", |end| if end.result == MonitorOutcome::Blocked { "blocked" } else { "done" }),
            result: end.map(|end| end.result),
            artifact_path: end.and_then(|end| end.artifact_path.clone()),
            duration_seconds: end.and_then(|end| end.duration_seconds),
            notes: end.and_then(|end| end.notes.clone()),
            started_at: self.monitor.created_at,
            finished_at: end.map(|end| end.created_at),
        }
    }
}

pub(crate) fn advance_monitors(runs: &mut Vec<MonitorRun>, fact: &Fact) {
    match &fact.event {
        Event::MonitorStarted(monitor) => {
            runs.push(MonitorRun { monitor: fact.recorded((**monitor).clone()), starter: fact.party(), result: None });
        }
        Event::MonitorFinished(result) => {
            if let Some(run) = runs.iter_mut().rfind(|run| run.monitor.monitor_id == result.monitor_id) {
                run.result.get_or_insert_with(|| fact.recorded((**result).clone()));
            }
        }
        _ => {}
    }
}

impl View<'_> {
    pub fn monitor_rows(&self, task: Option<&TaskId>, finished_too: bool) -> Vec<MonitorRow> {
        let tasks = self.tasks().filter(|held| task.is_none_or(|id| id == held.id()));
        let rows = tasks.flat_map(|task| task.monitors.iter().map(|run| run.row(task.id())));
        rows.filter(|row| finished_too || row.result.is_none()).collect()
    }

    pub(super) fn monitor_row(&self, task: &Task, run: &MonitorRun) -> Wait {
        let (monitor, id) = (&run.monitor, &run.monitor.monitor_id);
        let starter = if matches!(run.starter, Party::User(_)) { task.author_party() } else { run.starter.clone() };
        let mut row = Wait::new(
            format!("monitor:{id}"),
            WaitKind::Monitor,
            task.id().into(),
            starter.clone(),
            monitor.created_at,
        );
        (row.waiting_on, row.wake_when) = (format!("{} monitor {id}", monitor.kind), "monitor_finished");
        match monitor.deadline {
            Some(deadline) => row.expire(Some(deadline), "manual"),
            None => row.expire(self.config.response_due(monitor.created_at), "notification_ack_timeout"),
        }
        row.commit_sha = monitor.commit_sha.clone();
        row.outcome = run.result.as_ref().map(|end| end.result.as_str());
        match &run.result {
            Some(end) => {
                let reason = format!("{} finished: {}", row.waiting_on, end.result);
                let repeated = task
                    .monitors
                    .iter()
                    .rev()
                    .take_while(|later| later.monitor.id > end.id)
                    .any(|later| later.monitor.kind == monitor.kind);
                (row.state, row.since) = (WaitState::Ready, end.created_at);
                if self.is_finished(task) || task.status_since.seq > end.id || repeated {
                    row.settle(WaitState::Ready, reason);
                    row.announce(NewsKind::Settled, end.id);
                } else {
                    row.advise(Action::ActOnMonitorResult, reason, Some(format!("fairway wait ack monitor:{id}")));
                    row.fire(NewsKind::Ready, end.id, starter);
                }
            }
            None if !self.has_passed(row.expires_at) => {
                row.next_actor = row.waiting_on.clone();
                row.advise(
                    Action::AwaitMonitor,
                    format!("{} is running", row.waiting_on),
                    Some(format!("fairway wait block monitor:{id}")),
                );
            }
            None if self.is_finished(task) => row.settle(WaitState::Cancelled, format!("the task is {}", task.status)),
            None => {
                (row.state, row.since) = (WaitState::Stale, row.expires_at.unwrap_or(row.since));
                let finish = format!("fairway monitor finish {id} --result RESULT");
                row.advise(Action::InspectMonitor, format!("{} has no result in time", row.waiting_on), Some(finish));
                row.fire(NewsKind::Stale, format_args!("stale {}", monitor.id), starter);
            }
        }
        row
    }
}

impl Transaction<'_> {
    /// The newest run of a monitor. An id can be used again once its run has finished.
    pub(crate) fn monitor_run(&mut self, id: &MonitorId) -> Result<Option<(TaskId, MonitorRun)>> {
        let mut runs = Vec::new();
        for task_id in self.reader.tasks_with_monitor(id)? {
            let task = self.task(&task_id)?;
            runs.extend(
                task.monitors.iter().rfind(|run| run.monitor.monitor_id == *id).map(|run| (task_id, run.clone())),
            );
        }
        Ok(runs.into_iter().max_by_key(|(_, run)| run.monitor.id))
    }

    pub(crate) fn known_monitor(&mut self, id: &MonitorId) -> Result<(TaskId, MonitorRun)> {
        if let Some(found) = self.monitor_run(id)? {
            return Ok(found);
        }
        self.load(Scope::Open)?;
        let running = self.view().monitor_rows(None, false).into_iter().map(|row| row.monitor.monitor_id);
        Err(Error::not_found(format!("there is no monitor {id}")).hint(text::suggestion(
            id.as_str(),
            running,
            "see `fairway monitor status`",
        )))
    }

    /// Finishing again with the same result changes nothing.
    pub fn finish_monitor(&mut self, result: MonitorResult) -> Result<MonitorRow> {
        let (task_id, mut run) = self.known_monitor(&result.monitor_id)?;
        match &run.result {
            Some(end) if end.result != result.result => {
                let error = Error::refused(format!(
                    "monitor {} finished at {}: {}",
                    end.monitor_id, end.created_at, end.result
                ));
                return Err(error.hint("start it again for a new run"));
            }
            Some(_) => {}
            None => run.result = Some(self.note(&task_id, result, Event::MonitorFinished)?),
        }
        Ok(run.row(&task_id))
    }
}

impl Writer {
    pub fn start_monitor(&mut self, task_id: &TaskId, mut monitor: Monitor) -> Result<MonitorRow> {
        if let Some(name) = &monitor.using {
            let config = self.config();
            let programs = config.monitors.iter().map(|program| &program.name);
            if !programs.clone().any(|known| known == name) {
                let error =
                    Error::not_found(format!("the config has no [[monitors]] entry \"{}\"", text::excerpt(name, 60)));
                return Err(error.hint(text::suggestion(name, programs, "add one, or leave out --using")));
            }
            let revision =
                crate::git::Revision { commit: monitor.commit_sha.take(), branch: monitor.branch.take(), base: None };
            let seen = self.look_at_git(task_id, &revision, false)?;
            (monitor.branch, monitor.commit_sha) = (seen.branch, seen.content.map(|content| content.commit));
        }
        self.write(|tx| {
            let id = &monitor.monitor_id;
            match tx.monitor_run(id)?.filter(|(_, run)| run.result.is_none()) {
                Some((held, run)) if held == *task_id && run.monitor.fact == monitor => Ok(run.row(task_id)),
                Some((held, _)) => Err(Error::conflict(format!("monitor {id} is running, on {held}"))
                    .hint(format!("use another id, or run `fairway monitor finish {id} --result RESULT`"))),
                None => Ok(MonitorRun {
                    monitor: tx.note(task_id, monitor, Event::MonitorStarted)?,
                    starter: tx.caller.party(),
                    result: None,
                }
                .row(task_id)),
            }
        })
    }

    pub fn finish_monitor(&mut self, result: MonitorResult) -> Result<MonitorRow> {
        self.write(|tx| tx.finish_monitor(result))
    }
}
