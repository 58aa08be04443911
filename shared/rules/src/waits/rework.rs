//! An author's way from `changes` to the next request: read, answer each comment, check, and route.

use fairway_model::NextStep;
use fairway_state::{Task, View};

use crate::gates::{check_to_run, required_checks};

/// For an author who may not have read the review yet.
pub(super) fn step_after_changes(view: View<'_>, task: &Task) -> NextStep {
    if task.has_review_to_read() { NextStep::ReadComments(task.id().clone()) } else { rework_step(view, task) }
}

/// For an author who has read it.
pub(crate) fn rework_step(view: View<'_>, task: &Task) -> NextStep {
    let id = task.id().clone();
    if let Some(&comment) = task.unanswered_comments().first() {
        return NextStep::Reply { task: id, comment };
    }
    let (checks, route) = (NextStep::RunChecks(id.clone()), NextStep::RouteReview(id));
    let work = match (task.is_reworked(), task.uncommitted_paths()) {
        (false, _) => "make the changes, and commit them",
        (true, [_, ..]) => "commit your changes",
        // Another check's step holds its command, which no wake may.
        (true, []) => return check_to_run(view, task).filter(|step| *step.bare() == checks).unwrap_or(route),
    };
    if required_checks(view, task).is_empty() { route.after(work) } else { checks.after(work) }
}
