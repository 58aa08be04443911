//! A mute holds pushes back, and loses none. `wait block` is not affected.

use fairway_model::{TaskId, Time};
use fairway_state::View;
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Mute {
    /// With none, every wake.
    pub task_id: Option<TaskId>,
    /// With none, wakes are not held.
    pub until: Option<Time>,
}

/// Until when wakes about `task` are held, by its own mute or by the project's.
pub fn muted_until(view: View<'_>, task: Option<&TaskId>) -> Option<Time> {
    let ends = [None, task.cloned()].into_iter().filter_map(|scope| view.mutes().get(&scope).copied());
    ends.max().filter(|&until| !view.has_passed(until))
}
