//! What an author has to read, and what to do once they have.

use fairway_model::review::CommentNumber;
use fairway_model::{Caller, NextStep, Status, StepFields, TaskId};
use fairway_state::{Task, View};
use schemars::JsonSchema;
use serde::Serialize;

use super::{CommentRow, CommentState, VerdictRow};
use crate::waits::rework_step;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Comments {
    pub task_id: TaskId,
    /// The comment that this call added.
    pub id: Option<CommentNumber>,
    /// Each verdict that does not approve, and that no new request has followed.
    pub verdicts: Vec<VerdictRow>,
    /// Unanswered ones first, then oldest first.
    pub comments: Vec<CommentRow>,
    /// How many are resolved, whether or not they are listed.
    pub resolved: usize,
    #[serde(flatten, serialize_with = "StepFields::of")]
    #[schemars(with = "StepFields")]
    pub suggested_command: Option<NextStep>,
}

/// The open comments, or `all`. Only an author is given a step.
pub fn comments_for(view: View<'_>, caller: &Caller, task: &Task, all: bool) -> Comments {
    let mut comments: Vec<CommentRow> = task.threads().iter().map(Into::into).collect();
    let resolved = comments.iter().filter(|row| row.state == CommentState::Resolved).count();
    comments.retain(|row| all || row.state != CommentState::Resolved);
    comments.sort_by_key(|row| row.state);
    let is_open = !view.is_finished(task);
    let verdicts: Vec<VerdictRow> = task.objections().filter(|_| is_open).map(|it| (&it.fact).into()).collect();
    let may_be_author = caller.role.as_ref().is_none_or(|role| task.is_author(role.as_str()));
    let has_work = !verdicts.is_empty() || comments.first().is_some_and(|row| row.state == CommentState::Unanswered);
    let suggested_command = match is_open && may_be_author && task.claim_lost_by(caller).is_none() {
        true if has_work => Some(rework_step(view, task)),
        true if task.status.is(Status::REVIEW) => Some(NextStep::Why(task.id().clone())),
        _ => None,
    };
    Comments { task_id: task.id().clone(), id: None, verdicts, comments, resolved, suggested_command }
}
