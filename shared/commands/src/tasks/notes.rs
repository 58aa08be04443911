//! Recording handoffs and checkpoints.

use fairway_append::{Record, Writer};
use fairway_model::tasks::{Checkpoint, Handoff};
use fairway_model::{Event, Recorded, Result, Role, TaskId, text};

pub fn record_handoff(writer: &mut Writer, id: &TaskId, to_role: Role, payload: String) -> Result<Recorded<Handoff>> {
    text::required(&payload, "--payload")?;
    writer.write(|tx| {
        let from_role = tx.caller.role.clone().unwrap_or(tx.task(id)?.owner.clone());
        let to_role = tx.config.spelled(to_role.clone());
        tx.note(id, Handoff { from_role, to_role, payload: payload.clone() }, Event::Handoff)
    })
}

pub fn record_checkpoint(writer: &mut Writer, id: &TaskId, checkpoint: Checkpoint) -> Result<Recorded<Checkpoint>> {
    text::required(&checkpoint.summary, "--summary")?;
    writer.write(|tx| tx.note(id, checkpoint.clone(), Event::Checkpoint))
}
