//! Recording evidence, handoffs and checkpoints.

use fairway_append::{Record, Writer};
use fairway_model::git::Revision;
use fairway_model::tasks::{Checkpoint, Evidence, Handoff};
use fairway_model::{Error, Event, Recorded, Result, Role, TaskId, text};

use super::look_at_git;
use super::status::record_sighting_if_open;

pub fn record_evidence(writer: &mut Writer, id: &TaskId, evidence: Evidence) -> Result<Recorded<Evidence>> {
    text::required(&evidence.command_text, "--command-text")?;
    if evidence.duration_seconds.is_some_and(|seconds| !seconds.is_finite() || seconds < 0.0) {
        return Err(Error::usage("--duration-seconds must be zero or more"));
    }
    writer.write(|tx| tx.note(id, evidence, Event::Evidence))
}

/// Records the evidence of a command that was just run, and what the task's branch looks like after it.
pub fn record_check(writer: &mut Writer, id: &TaskId, evidence: Evidence) -> Result<Recorded<Evidence>> {
    let sighting = look_at_git(writer, id, &Revision::default(), false)?;
    writer.write(|tx| {
        record_sighting_if_open(tx, id, &sighting)?;
        tx.note(id, evidence, Event::Evidence)
    })
}

pub fn record_handoff(writer: &mut Writer, id: &TaskId, to_role: Role, payload: String) -> Result<Recorded<Handoff>> {
    text::required(&payload, "--payload")?;
    writer.write(|tx| {
        let from_role = tx.caller.role.clone().unwrap_or(tx.task(id)?.owner.clone());
        let to_role = tx.config.spelled(to_role);
        tx.note(id, Handoff { from_role, to_role, payload }, Event::Handoff)
    })
}

pub fn record_checkpoint(writer: &mut Writer, id: &TaskId, checkpoint: Checkpoint) -> Result<Recorded<Checkpoint>> {
    text::required(&checkpoint.summary, "--summary")?;
    writer.write(|tx| tx.note(id, checkpoint, Event::Checkpoint))
}
