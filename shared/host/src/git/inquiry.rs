//! What git is asked of a task.

use fairway_model::Result;
use fairway_model::git::Revision;
use fairway_state::Task;
use std::sync::Arc;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// To ask for reviews, so the caller's word on where the work is comes first.
    Routing,
    Judging,
    /// Only refs are looked at, since files change all the time.
    Watching,
}

pub struct Inquiry<'a> {
    pub task: &'a Task,
    pub revision: &'a Revision,
    pub purpose: Purpose,
    /// The caller may be the author, so its checkout may have the work.
    pub author_is_here: bool,
    /// The open tasks, and those that have changed since this one began. Most looks do not need them.
    pub others: &'a mut dyn FnMut() -> Result<Vec<Arc<Task>>>,
}
