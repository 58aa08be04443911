//! Where a task's newest checkpoint stands.

use fairway_model::config::after;
use fairway_model::tasks::{Checkpoint, CheckpointState};
use fairway_model::{NextStep, Recorded, TaskId};
use fairway_state::{Task, View};
use schemars::JsonSchema;
use serde::Serialize;

/// A task's newest checkpoint.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct CheckpointRow {
    pub task_id: TaskId,
    #[serde(flatten)]
    pub checkpoint: Recorded<Checkpoint>,
    pub open: bool,
    /// Open and past its target, or active with no newer fact for `checkpoint_stale_after`.
    pub stale: bool,
}

pub fn checkpoint_row(view: View<'_>, task: &Task) -> Option<CheckpointRow> {
    let checkpoint = task.checkpoints().next_back()?.cloned();
    let open = checkpoint.state.is_open() && !view.is_finished(task);
    let quiet_from = after(task.last_activity.at, view.config.coordinator.checkpoint_stale_after);
    let due = checkpoint.target_close_by.or(quiet_from.filter(|_| checkpoint.state == CheckpointState::Active));
    Some(CheckpointRow { task_id: task.id().clone(), open, stale: open && view.has_passed(due), checkpoint })
}

/// The newest checkpoint, if it awaits input and the task has not moved since.
pub fn awaited_input(task: &Task) -> Option<Recorded<&Checkpoint>> {
    let newest = task.checkpoints().next_back()?;
    (newest.state == CheckpointState::AwaitingInput && newest.id > task.status_since.seq).then_some(newest)
}

pub fn input_step(task: &TaskId) -> NextStep {
    NextStep::Checkpoint(task.clone()).after("give the task's agent the input that it asks for")
}
