//! An author's way from `changes` to the next request: read, answer each comment, check, and route.

use fairway_model::NextStep;
use fairway_state::{Task, View};

use crate::gates::{after_red_draft, check_to_run, required_checks};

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
    if let Some(mending) = after_red_draft(task) {
        return mending;
    }
    let (checks, route) = (NextStep::RunChecks(id.clone()), NextStep::RouteReview(id));
    // Another check's step holds its command, which no wake may.
    let fits_a_wake = |step: &NextStep| matches!(step.bare(), NextStep::RunChecks(_) | NextStep::MergeReady(_));
    let work = match (task.is_reworked(), task.uncommitted_paths()) {
        (false, _) => "make the changes, and commit them",
        (true, [_, ..]) => "commit your changes",
        (true, []) => return check_to_run(view, task).filter(fits_a_wake).unwrap_or(route),
    };
    if required_checks(view, task).is_empty() { route.after(work) } else { checks.after(work) }
}
