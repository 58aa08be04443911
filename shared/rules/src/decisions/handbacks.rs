//! Handing work back, and withdrawing that.

use fairway_model::review::{Notification, NotificationState, ReviewStatus};
use fairway_model::waits::{CompletionState, Handback, Supersession};
use fairway_model::{Caller, Error, Event, Result, Seq, facts_of, text};
use fairway_state::{Task, View};

#[derive(Debug, Clone)]
pub struct HandbackRequest {
    pub next_action: String,
    pub completion_state: Option<CompletionState>,
    pub evidence_paths: Vec<String>,
    pub approval_boundary: Option<String>,
    /// What was done to reach the next actor, whose role is its domain.
    pub delivery: Notification,
}

/// The handback, and then what was done to deliver it, if anything was.
pub fn hand_back(view: View<'_>, caller: &Caller, task: &Task, request: HandbackRequest) -> Result<Vec<Event>> {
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
    let delivery =
        Notification { domain: view.config.spelled(delivery.domain), handoff_id: Some(view.head() + 1), ..delivery };
    let (from_role, to_role) = (caller.role.clone().unwrap_or(task.owner.clone()), delivery.domain.as_role());
    let handback = Handback { from_role, to_role, next_action, completion_state, evidence_paths, approval_boundary };
    let notice = (delivery.state != NotificationState::HandoffRecorded).then(|| Event::Notified(delivery.into()));
    Ok([Event::Handback(handback.into())].into_iter().chain(notice).collect())
}

/// Nothing, for one that was superseded before.
pub fn supersede(task: &Task, handoff_id: Seq, replacement: Option<Seq>, reason: String) -> Result<Option<Event>> {
    text::required(&reason, "--reason")?;
    if replacement == Some(handoff_id) {
        return Err(Error::usage("a handback cannot replace itself"));
    }
    let id = task.id();
    for seq in replacement.into_iter().chain([handoff_id]) {
        if !facts_of!(task, Handback).any(|handback| handback.id == seq) {
            return Err(Error::not_found(format!("{id} has no completion handback {seq}"))
                .hint(format!("see `fairway wait list --task {id} --all`")));
        }
    }
    let event =
        Event::HandbackSuperseded(Supersession { handoff_id, replacement_handoff_id: replacement, reason }.into());
    Ok((!task.is_superseded(handoff_id)).then_some(event))
}
