//! A dependency graph. It is read within a link's scope, so every viewer gets these rows.

use fairway_model::{Status, TaskId};
use fairway_queries::Progress;
use serde::Serialize;

#[derive(Serialize)]
pub struct GraphRow {
    /// Of the tasks that were asked for.
    pub progress: Progress,
    /// First to last.
    pub critical_path: Vec<TaskId>,
    /// Each comes after those that it waits for.
    pub tasks: Vec<NodeRow>,
    /// A task, and one that it waits for although that waits for it in turn.
    pub loops: Vec<[TaskId; 2]>,
}

#[derive(Serialize)]
pub struct NodeRow {
    pub id: TaskId,
    pub title: String,
    pub status: Status,
    pub can_start: bool,
    /// It was not asked for, and holds up a task that was.
    pub outside: bool,
    /// How many unfinished tasks are in the longest chain that ends with it. For a finished task, 0.
    pub step: usize,
    /// Its dependencies, those that it inherits and its children, as far as they are in the graph.
    pub waits_for: Vec<TaskId>,
}

impl NodeRow {
    pub fn is_outside(&self) -> bool {
        self.outside
    }
}
