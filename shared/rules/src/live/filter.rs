//! Which tasks a listing of live operations covers.

use fairway_model::TaskId;
use fairway_state::{Task, View};

#[derive(Debug, Clone, Default)]
pub struct LiveFilter {
    pub task: Option<TaskId>,
    /// Windows of finished tasks too.
    pub all: bool,
    /// Only those that have missed their deadline.
    pub stale: bool,
}

impl LiveFilter {
    pub(super) fn shows(&self, view: &View<'_>, task: &Task) -> bool {
        self.task.as_ref().map_or(self.all || !view.is_finished(task), |id| id == task.id())
    }
}
