//! Where a task's newest checkpoint stands.

use fairway_model::config::after;
use fairway_model::tasks::{Checkpoint, CheckpointState};
use fairway_model::{Actor, NextStep, Recorded, Status, TaskId, facts_of};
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

/// The newest checkpoint, if it awaits input and the task has not moved since. Going in and out of review is no answer.
pub fn awaited_input(task: &Task) -> Option<Recorded<&Checkpoint>> {
    let asks = |it: &Recorded<&Checkpoint>| it.state == CheckpointState::AwaitingInput;
    // Nobody is with a started agent to give it input, so its own checkpoints answer nothing.
    let was_started = |actor: &Actor| task.runs.iter().any(|run| *actor == Actor::session(&run.start.session_id));
    let newest = task.checkpoints().rfind(|it| asks(it) || !was_started(&it.actor)).filter(asks)?;
    let is_under_way = |status: &Status| status.is(Status::IN_PROGRESS) || status.is(Status::REVIEW);
    let mut moves = facts_of!(task, StatusChanged).rev().take_while(|change| change.id > newest.id).peekable();
    let only_for_review = moves.peek().is_some_and(|last| last.id == task.status_since.seq)
        && moves.all(|change| is_under_way(&change.from_status) && is_under_way(&change.to_status));
    (newest.id > task.status_since.seq || only_for_review).then_some(newest)
}

/// The newest checkpoint, if someone else recorded it in answer to one that awaited input.
pub(crate) fn given_input(task: &Task) -> Option<Recorded<&Checkpoint>> {
    let mut checkpoints = task.checkpoints().rev();
    let (newest, asked) = (checkpoints.next()?, checkpoints.next()?);
    (asked.state == CheckpointState::AwaitingInput && newest.actor != asked.actor).then_some(newest)
}

pub fn input_step(task: &TaskId) -> NextStep {
    NextStep::Checkpoint(task.clone()).after("give the task's agent the input that it asks for")
}
