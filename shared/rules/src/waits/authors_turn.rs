//! Whether a task waits for its author, or its author waits for someone else.

use fairway_model::waits::Condition;
use fairway_model::{NextStep, Role, Status};
use fairway_state::{Round, Task, View};

use super::{closing_advice, is_left_to_the_forge, review_waits};
use crate::live::live_window;
use crate::reach::role_of;
use crate::tasks::awaited_input;

/// Whether one of the role's agents has added a wait, such as a question, that will bring it news.
pub(crate) fn awaits_an_answer(view: View<'_>, task: &Task, role: &Role) -> bool {
    // An author that waits for these may be the one who has to bring them about.
    let is_up_to_it =
        |condition| matches!(condition, Condition::Landed | Condition::ReviewsComplete) && *role == task.owner;
    let mut open =
        task.mailbox.open_waits().filter(|added| !added.is_concluded() && !is_up_to_it(added.wait.condition));
    open.any(|added| role_of(view, &added.wait.waiter, Some(task)).as_ref() == Some(role))
}

/// Whether nobody else can move the task on.
pub(crate) fn is_authors_turn(view: View<'_>, task: &Task) -> bool {
    let is_held_up = task.status.is(Status::BLOCKED)
        || awaited_input(task).is_some()
        || awaits_an_answer(view, task, &task.owner)
        || !view.holds(task).is_empty()
        || task.monitors.iter().any(|run| run.result.is_none())
        || task.open_handbacks().any(|handback| handback.to_role != task.owner && !task.is_taken_up(&handback))
        || live_window(view, task).is_some_and(|window| window.open);
    if is_held_up {
        return false;
    }
    let rows = review_waits(view, task);
    let is_asked = |round: &Round| round.clock().is_some();
    let wants_changes = rows.iter().any(|row| row.blocking && !row.is_open());
    let in_review = rows
        .iter()
        .any(|row| row.blocking && row.is_open() && task.rounds.get(&row.domain).is_some_and(|it| is_asked(it)));
    let waits_to_merge =
        || task.status.is(Status::REVIEW) && closing_advice(view, task, "").2.as_ref().is_some_and(NextStep::is_a_wait);
    wants_changes || !in_review && !waits_to_merge() && !is_left_to_the_forge(view, task)
}
