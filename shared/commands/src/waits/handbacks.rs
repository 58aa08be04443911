//! Recording and withdrawing handbacks.

use fairway_append::{Record, Writer};
use fairway_model::review::NotificationState;
use fairway_model::waits::Handback;
use fairway_model::{Party, Recorded, Result, Seq, Subject, TaskId, WaitId, facts_of};
use fairway_rules::decisions::handbacks::{HandbackRequest, hand_back, supersede};
use fairway_rules::review::is_unattended;
use fairway_rules::waits::Wait;
use fairway_store::Scope;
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
    pub warnings: Vec<String>,
}

pub fn record_handback(writer: &mut Writer, id: &TaskId, request: HandbackRequest) -> Result<HandbackOutcome> {
    let is_untold = request.delivery.state == NotificationState::HandoffRecorded;
    writer.write(|tx| {
        let task = tx.task(id)?;
        tx.record_all(id, hand_back(tx.view(), tx.caller, &task, request.clone())?)?;
        let task = tx.task(id)?;
        let handback = facts_of!(task, Handback).next_back().expect("it was just recorded").cloned();
        let to = &handback.to_role;
        tx.load(Scope::Subjects(vec![id.into(), Subject::Party(Party::Role(to.clone()))]))?;
        let is_unheard = is_untold && is_unattended(tx.view(), to);
        let warnings = Vec::from_iter(is_unheard.then(|| format!("no agent in role {to} is there to hear of it")));
        Ok(HandbackOutcome {
            warnings,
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
        tx.record_all(id, supersede(&task, handoff_id, replacement, reason.clone())?)?;
        wait_on(tx, &id.into(), &WaitId::Handback(handoff_id))
    })
}
