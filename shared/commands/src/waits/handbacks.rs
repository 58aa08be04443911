//! Recording and withdrawing handbacks.

use fairway_append::{Record, Writer};
use fairway_model::review::{Notification, NotificationState, ReviewStatus};
use fairway_model::waits::{CompletionState, Handback};
use fairway_model::{Error, Event, Recorded, Result, Seq, TaskId, WaitId, facts_of, text};
use fairway_rules::waits::Wait;
use schemars::JsonSchema;
use serde::Serialize;

use super::find_wait;

#[derive(Debug, Clone)]
pub struct HandbackRequest {
    pub next_action: String,
    pub completion_state: Option<CompletionState>,
    pub evidence_paths: Vec<String>,
    pub approval_boundary: Option<String>,
    /// What was done to reach the next actor, whose role is its domain.
    pub delivery: Notification,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct HandbackOutcome {
    pub task_id: TaskId,
    pub handoff_id: Seq,
    pub wait_id: WaitId,
    #[serde(flatten)]
    pub handback: Recorded<Handback>,
}

pub fn record_handback(writer: &mut Writer, id: &TaskId, request: HandbackRequest) -> Result<HandbackOutcome> {
    let HandbackRequest { next_action, completion_state, evidence_paths, approval_boundary, delivery } = request;
    text::required(&next_action, "--next-action")?;
    delivery.check()?;
    if delivery.state.review_status() == Some(ReviewStatus::NotificationDelivered)
        && (delivery.provider.is_none() || delivery.target.is_none())
    {
        return Err(
            Error::refused(format!("{} needs proof of where", delivery.state)).hint("pass --provider and --target")
        );
    }
    writer.write(|tx| {
        let delivery = Notification { domain: tx.config.spelled(delivery.domain), ..delivery };
        let (from_role, to_role) =
            (tx.caller.role.clone().unwrap_or(tx.task(id)?.owner.clone()), delivery.domain.as_role());
        let handback =
            Handback { from_role, to_role, next_action, completion_state, evidence_paths, approval_boundary };
        let handback = tx.note(id, handback, Event::Handback)?;
        if delivery.state != NotificationState::HandoffRecorded {
            tx.note(id, Notification { handoff_id: Some(handback.id), ..delivery }, Event::Notified)?;
        }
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
    text::required(&reason, "--reason")?;
    if replacement == Some(handoff_id) {
        return Err(Error::usage("a handback cannot replace itself"));
    }
    writer.write(|tx| {
        let task = tx.task(id)?;
        for seq in replacement.into_iter().chain([handoff_id]) {
            if !facts_of!(task, Handback).any(|handback| handback.id == seq) {
                return Err(Error::not_found(format!("{id} has no completion handback {seq}"))
                    .hint(format!("see `fairway wait list --task {id} --all`")));
            }
        }
        if !task.is_superseded(handoff_id) {
            tx.record(id, Event::HandbackSuperseded { handoff_id, replacement_handoff_id: replacement, reason })?;
        }
        find_wait(tx, &format!("completion:{handoff_id}"))
    })
}
