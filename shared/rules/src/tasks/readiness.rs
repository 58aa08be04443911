//! Whether a task can be claimed.

use fairway_model::Status;
use fairway_model::tasks::TaskRecord;
use fairway_state::View;

pub fn is_ready(view: View<'_>, task: &TaskRecord) -> bool {
    task.status.is(Status::TODO) && view.holds(task).is_empty()
}
