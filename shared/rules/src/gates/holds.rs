//! Work that waits for a person does not merge.

use fairway_model::{NextStep, Status};
use fairway_state::Task;

use super::{Gate, GateKind};
use crate::tasks::awaited_input;

/// The details hold no typed text, because they reach wakes.
pub(super) fn hold_gates(task: &Task) -> impl Iterator<Item = Gate> {
    let id = task.id();
    let blocked = task.status.is(Status::BLOCKED).then(|| ("blocked", "it is blocked", NextStep::Unblock(id.clone())));
    let input = awaited_input(task)
        .map(|_| ("input", "it awaits input, until a person records a checkpoint", NextStep::AwaitTask(id.clone())));
    let question = task.mailbox.open_questions().next();
    let question = question.map(|it| ("question", "a question awaits its answer", NextStep::Await(it.wait_id())));
    let holds = blocked.into_iter().chain(input).chain(question);
    holds.map(|(name, detail, step)| Gate::new(GateKind::Hold, name, true, Err((detail.into(), step))))
}
