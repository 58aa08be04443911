//! News of a task itself, which has no row in the list of waits.

use fairway_model::wakes::NewsKind;
use fairway_model::{NextStep, Occasion, Party, Status, Subject, WaitId, facts_of};
use fairway_state::View;

use crate::tasks::{awaited_input, input_step};
use crate::waits::{Action, Wait, WaitKind, WaitState};

pub(super) fn task_row(view: View<'_>, subject: &Subject) -> Option<Wait> {
    let task = view.task(subject.task_id()?).ok()?;
    let (id, since) = (task.id(), task.status_since);
    let row = |at, wake_when| {
        let mut row = Wait::new(WaitId::Task(id.clone()), WaitKind::Task, subject.clone(), task.author_party(), at);
        (row.waiting_on, row.wake_when, row.last_checked_at) = (id.to_string(), wake_when, view.now);
        row
    };
    if view.is_finished(task) {
        let mut row = row(since.at, "the task finishes");
        row.settle(WaitState::Ready, format!("{id} is {}", task.status));
        let finished = Occasion::Finished { fact: since.seq };
        match task.is_cancelled_under_its_holder() {
            true => row.fire(NewsKind::TaskFinished, finished, task.author_party()),
            false => row.announce(NewsKind::TaskFinished, finished),
        }
        Some(row)
    } else if let Some(checkpoint) = awaited_input(task) {
        let mut row = row(checkpoint.created_at, "the task awaits input");
        row.advise(Action::ProvideInput, format!("{id} awaits input"), Some(input_step(id)));
        row.question = Some(checkpoint.summary.clone());
        row.fire(NewsKind::AwaitingInput, Occasion::AwaitingInput { fact: checkpoint.id }, Party::Escalation);
        Some(row)
    } else if task.status.is(Status::BLOCKED) {
        let mut row = row(since.at, "the task is blocked");
        row.advise(Action::ResolveBlocker, format!("{id} is blocked"), Some(NextStep::Unblock(id.clone())));
        row.question = facts_of!(task, StatusChanged).next_back().and_then(|change| change.fact.reason.clone());
        row.fire(NewsKind::Blocked, Occasion::Blocked { fact: since.seq }, Party::Escalation);
        Some(row)
    } else {
        None
    }
}
