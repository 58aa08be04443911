//! A mute holds pushes back, and loses none. `wait block` is not affected.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{Error, Event, Result, Span, Subject, TaskId, Time, View, Writer};

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Mute {
    /// With none, every wake.
    pub task_id: Option<TaskId>,
    /// With none, wakes are not held.
    pub until: Option<Time>,
}

impl View<'_> {
    /// Until when wakes about `task` are held, by its own mute or by the project's.
    pub fn muted_until(&self, task: Option<&TaskId>) -> Option<Time> {
        let ends = [None, task.cloned()].into_iter().filter_map(|scope| self.world.mutes.get(&scope).copied());
        ends.max().filter(|&until| self.now < until)
    }
}

impl Writer {
    /// It replaces an earlier mute of the same task.
    pub fn mute(&mut self, task_id: Option<TaskId>, length: Span) -> Result<Mute> {
        if length == Span::ZERO {
            return Err(Error::usage("a mute must last some time").hint("to lift one, run `fairway unmute`"));
        }
        self.hold_wakes(task_id, length)
    }

    /// With no task, it lifts every mute.
    pub fn unmute(&mut self, task_id: Option<TaskId>) -> Result<Mute> {
        self.hold_wakes(task_id, Span::ZERO)
    }

    fn hold_wakes(&mut self, task_id: Option<TaskId>, length: Span) -> Result<Mute> {
        self.write(|tx| {
            task_id.as_ref().map(|id| tx.task(id)).transpose()?;
            tx.record(Subject::Project, Event::Muted { task_id: task_id.clone(), until: tx.now + length })?;
            Ok(Mute { until: tx.view().muted_until(task_id.as_ref()), task_id })
        })
    }
}
