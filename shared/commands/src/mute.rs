//! Holding wakes back, and letting them go.

use fairway_append::{Record, Writer};
use fairway_model::{Error, Event, Result, Span, Subject, TaskId};
use fairway_rules::wakes::{Mute, muted_until};

/// It replaces an earlier mute of the same task.
pub fn mute(writer: &mut Writer, task_id: Option<TaskId>, length: Span) -> Result<Mute> {
    if length == Span::ZERO {
        return Err(Error::usage("a mute must last some time").hint("to lift one, run `fairway unmute`"));
    }
    hold_wakes(writer, task_id, length)
}

/// With no task, it lifts every mute.
pub fn unmute(writer: &mut Writer, task_id: Option<TaskId>) -> Result<Mute> {
    hold_wakes(writer, task_id, Span::ZERO)
}

fn hold_wakes(writer: &mut Writer, task_id: Option<TaskId>, length: Span) -> Result<Mute> {
    writer.write(|tx| {
        task_id.as_ref().map(|id| tx.task(id)).transpose()?;
        tx.record(Subject::Project, Event::Muted { task_id: task_id.clone(), until: tx.now + length })?;
        Ok(Mute { until: muted_until(tx.view(), task_id.as_ref()), task_id: task_id.clone() })
    })
}
