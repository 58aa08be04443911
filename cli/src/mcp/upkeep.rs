//! Tools for the steps that keep work moving when it has stalled.

use fairway_commands::follow_ups::apply_finding;
use fairway_commands::sessions::reconcile_sessions;
use fairway_commands::waits::{nudge, record_monitor_result, start_monitor};
use fairway_model::failures::FindingId;
use fairway_model::waits::{self, MonitorKind, MonitorOutcome, MonitorResult};
use fairway_model::{Domain, Error, MonitorId, Result, TaskId};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::answer::{compact, only, warnings};
use super::planning::task_row;
use super::reading::asked_row;
use super::tool::{Call, Tool};

/// Ask a silent reviewer again, by its real route.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Nudge {
    id: TaskId,
    domain: Option<Domain>,
}

impl Tool for Nudge {
    const NAME: &str = "nudge";

    fn run(self, call: &mut Call) -> Result<Value> {
        let outcome = nudge(&mut call.client.writer()?, &self.id, self.domain)?;
        let rows: Vec<_> = outcome.review_waits.iter().map(asked_row).collect();
        Ok(compact(&json!({ "task_id": self.id, "review_waits": rows, "warnings": warnings(&outcome.warnings) })))
    }
}

/// Record that a CI run has started on a task, or a run's result.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Monitor {
    id: MonitorId,
    task: Option<TaskId>,
    result: Option<MonitorOutcome>,
}

impl Tool for Monitor {
    const NAME: &str = "monitor";

    fn run(self, call: &mut Call) -> Result<Value> {
        let (mut writer, monitor_id) = (call.client.writer()?, self.id);
        let row = match (self.result, self.task) {
            (Some(result), _) => {
                let result =
                    MonitorResult { monitor_id, result, artifact_path: None, duration_seconds: None, notes: None };
                record_monitor_result(&mut writer, result)?
            }
            (None, Some(task)) => start_monitor(&mut writer, &task, waits::Monitor::new(monitor_id, MonitorKind::Ci))?,
            (None, None) => return Err(Error::usage("give `task` to start a run, or `result` to finish one")),
        };
        Ok(compact(&row))
    }
}

/// End the sessions that are stale or whose process is gone.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReconcileSessions {
    #[serde(default)]
    dry_run: bool,
}

impl Tool for ReconcileSessions {
    const NAME: &str = "reconcile_sessions";

    fn run(self, call: &mut Call) -> Result<Value> {
        let repairs = reconcile_sessions(&mut call.client.writer()?, self.dry_run)?;
        let rows: Vec<_> = repairs.iter().map(|repair| only(repair, &["session_id", "reason"])).collect();
        Ok(compact(&json!({ "count": rows.len(), "ended": rows })))
    }
}

/// Add the task that the plan recommends for a failure.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AddFollowUp {
    finding: FindingId,
    id: Option<TaskId>,
}

impl Tool for AddFollowUp {
    const NAME: &str = "add_follow_up";

    fn run(self, call: &mut Call) -> Result<Value> {
        Ok(compact(&task_row(&apply_finding(&mut call.client.writer()?, &self.finding, self.id)?)))
    }
}
