//! Recording and withdrawing handbacks.

use fairway_append::{Record, Writer};
use fairway_model::waits::Handback;
use fairway_model::{Recorded, Result, Seq, TaskId, WaitId, facts_of};
use fairway_rules::decisions::handbacks::{HandbackRequest, hand_back, supersede};
use fairway_rules::waits::Wait;
use schemars::JsonSchema;
use serde::Serialize;

use super::added::wait_on;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct HandbackOutcome {
    pub task_id: TaskId,
    pub handoff_id: Seq,
    pub wait_id: WaitId,
    #[serde(flatten)]
    pub handback: Recorded<Handback>,
}

pub fn record_handback(writer: &mut Writer, id: &TaskId, request: HandbackRequest) -> Result<HandbackOutcome> {
    writer.write(|tx| {
        let task = tx.task(id)?;
        tx.record_all(id, hand_back(tx.view(), tx.caller, &task, request)?)?;
        let task = tx.task(id)?;
        let handback = facts_of!(task, Handback).next_back().expect("it was just recorded").cloned();
        Ok(HandbackOutcome {
            task_id: id.clone(),
            handoff_id: handback.id,
            wait_id: WaitId::Handback(handback.id),
            handback,
        })
    })
}

pub fn supersede_handback(
    writer: &mut Writer,
    id: &TaskId,
    handoff_id: Seq,
    replacement: Option<Seq>,
    reason: String,
) -> Result<Wait> {
    writer.write(|tx| {
        let task = tx.task(id)?;
        tx.record_all(id, supersede(&task, handoff_id, replacement, reason)?)?;
        wait_on(tx, &id.into(), &WaitId::Handback(handoff_id))
    })
}
