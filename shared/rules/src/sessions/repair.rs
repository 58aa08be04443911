//! Sessions that are gone, although they never said so.

use fairway_model::{SessionId, TaskId};
use fairway_state::View;
use schemars::JsonSchema;
use serde::Serialize;

use super::session_row;

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct SessionRepair {
    pub session_id: SessionId,
    pub task_id: Option<TaskId>,
    /// Always `mark_stale`.
    pub action: &'static str,
    pub reason: String,
    pub applied: bool,
}

/// The session's task, or if that is finished, another that it has claimed. It needs the open work.
pub fn task_held_by(view: View<'_>, id: &SessionId) -> Option<TaskId> {
    let own = session_row(view, id)?.registration.task_id;
    let claimed = || view.open_tasks().find(|task| task.author_session.as_ref() == Some(id));
    let open = own.as_ref().and_then(|id| view.task(id).ok()).filter(|task| !view.is_finished(task));
    open.or_else(claimed).map(|task| task.id().clone()).or(own)
}
