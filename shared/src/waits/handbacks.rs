//! Completion handbacks: finished work, passed to whoever acts next.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Action, Wait, WaitKind, WaitState};
use crate::review::{Notification, NotificationState, ReviewStatus};
use crate::tasks::Task;
use crate::wakes::NewsKind;
use crate::{Error, Event, Fact, Party, Recorded, Result, Role, Seq, TaskId, View, Writer, facts_of, text};

vocabulary! {
    pub enum CompletionState("completion state") {
        Done = "done",
        Reviewed = "reviewed",
        MergeReady = "merge-ready",
        BlockedWithFollowUp = "blocked-with-follow-up",
        MonitorCompleted = "monitor-completed",
        LiveWindowCloseout = "live-window-closeout",
        LiveWindowNextDecision = "live-window-next-decision",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Handback {
    pub from_role: Role,
    pub to_role: Role,
    pub next_action: String,
    pub completion_state: Option<CompletionState>,
    pub evidence_paths: Vec<String>,
    /// What the next actor may not do without approval.
    pub approval_boundary: Option<String>,
}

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
    pub wait_id: String,
    #[serde(flatten)]
    pub handback: Recorded<Handback>,
}

impl Task {
    fn is_superseded(&self, handback: Seq) -> bool {
        self.facts
            .iter()
            .any(|fact| matches!(fact.event, Event::HandbackSuperseded { handoff_id, .. } if handoff_id == handback))
    }

    /// Those that were not superseded, oldest first.
    pub(crate) fn open_handbacks(&self) -> impl Iterator<Item = Recorded<&Handback>> {
        facts_of!(self, Handback).filter(|handback| !self.is_superseded(handback.id))
    }

    /// Whether the next actor has recorded anything on the task since.
    fn is_taken_up(&self, handback: &Recorded<&Handback>) -> bool {
        let by_hand = |fact: &&Fact| {
            fact.seq > handback.id
                && !matches!(fact.event, Event::Wake(_) | Event::Notified(_) | Event::GitSeen(_) | Event::WaitAdded(_))
        };
        handback.from_role != handback.to_role
            && self.facts.iter().filter(by_hand).any(|fact| fact.role.as_ref() == Some(&handback.to_role))
    }

    /// Nothing shows that the next actor knows of it, or that anyone has tried to tell them.
    fn is_untold(&self, handback: &Recorded<&Handback>) -> bool {
        let key = format!("completion:{} ready", handback.id);
        let tried = |notice: Recorded<&Notification>| {
            notice.handoff_id == Some(handback.id)
                && notice.state.review_status().is_some_and(|status| status != ReviewStatus::HandoffRecorded)
        };
        !self.mailbox.was_told(&Party::Role(handback.to_role.clone()), &key)
            && self.mailbox.acknowledged(&key).is_none()
            && !facts_of!(self, Notified).any(tried)
            && !self.is_taken_up(handback)
    }

    /// It is about what comes after the task, so closing the task does not make it old news.
    fn outlives_task(&self, handback: &Recorded<&Handback>) -> bool {
        handback.completion_state == Some(CompletionState::Done)
            || self.completed_at.is_some() && handback.id > self.status_since.seq
    }

    pub(crate) fn has_handback_to_tell(&self) -> bool {
        facts_of!(self, Handback).any(|handback| self.is_still_to_tell(&handback))
    }

    fn is_still_to_tell(&self, handback: &Recorded<&Handback>) -> bool {
        self.outlives_task(handback) && !self.is_superseded(handback.id) && self.is_untold(handback)
    }

    /// A warning for each role that would never hear of its handback if `closer` finished the task now.
    pub(crate) fn handbacks_lost_by_finishing(&self, closer: Option<&Role>) -> BTreeSet<String> {
        let lost = self.open_handbacks().filter(|handback| {
            Some(&handback.to_role) != closer && !self.outlives_task(handback) && self.is_untold(handback)
        });
        let warning =
            |to| format!("this cancels a handback that {to} was never told of; if it still holds, record it again");
        lost.map(|handback| warning(&handback.fact.to_role)).collect()
    }
}

impl View<'_> {
    pub(crate) fn handback_row(&self, task: &Task, handback: &Recorded<&Handback>) -> Wait {
        let (id, seq, to) = (task.id(), handback.id, &handback.to_role);
        let next_actor = Party::Role(to.clone());
        let mut row = Wait::new(
            format!("completion:{seq}"),
            WaitKind::CompletionHandback,
            id.into(),
            next_actor.clone(),
            handback.created_at,
        );
        (row.waiting_actor, row.waiting_on, row.wake_when) =
            (handback.from_role.to_string(), to.to_string(), "completion_handback_ready");
        let notices = facts_of!(task, Notified).filter(|notice| notice.handoff_id == Some(seq));
        let notice = notices.filter_map(|notice| Some((notice.state.review_status()?, notice.stamp()))).next_back();
        let ready_key = format!("{} ready", row.wait_id);
        let arrived = task.mailbox.attempts(&ready_key).any(|wake| wake.reached(&next_actor));
        let (status, clock) = notice.unwrap_or((ReviewStatus::HandoffRecorded, handback.stamp()));
        let status = if arrived && status != ReviewStatus::ReviewAcknowledged {
            ReviewStatus::NotificationDelivered
        } else {
            status
        };
        row.delivery_status = Some(status);
        let deliver =
            format!("fairway record notification {id} --domain {to} --handoff-id {seq} --state notification_delivered");
        let due = self.config.response_due(clock.at);
        match status {
            _ if task.is_superseded(seq) => row.settle(WaitState::Cancelled, "it was superseded"),
            _ if task.is_taken_up(handback) || status == ReviewStatus::ReviewAcknowledged => {
                row.settle(WaitState::Acknowledged, format!("{to} has taken it up"))
            }
            _ if self.is_finished(task) && (!task.is_still_to_tell(handback) || self.has_passed(due)) => {
                row.settle(WaitState::Cancelled, format!("the task is {}", task.status))
            }
            ReviewStatus::NotificationDelivered => {
                row.state = WaitState::Ready;
                row.advise(
                    Action::ActOnHandback,
                    format!("{to} was told: {}", handback.next_action),
                    Some(format!("fairway wait ack {}", row.wait_id)),
                );
                row.announce(NewsKind::Ready, "ready");
            }
            ReviewStatus::NotificationFailed => {
                (row.state, row.since) = (WaitState::NotificationFailed, clock.at);
                row.advise(Action::DeliverHandback, format!("{to} could not be told of the handback"), Some(deliver));
                row.fire(NewsKind::Failed, "failed", Party::coordinator());
            }
            _ => {
                row.expire(due, "notification_ack_timeout");
                row.state = WaitState::Ready;
                row.advise(
                    Action::ActOnHandback,
                    format!("handed back to {to}: {}", handback.next_action),
                    Some(format!("fairway wait ack {}", row.wait_id)),
                );
                row.fire(NewsKind::Ready, "ready", next_actor);
                if let Some(due) = due.filter(|&due| due <= self.now) {
                    (row.state, row.since) = (WaitState::Stale, due);
                    row.advise(
                        Action::EscalateHandback,
                        format!("there is still no proof that {to} was told of the handback"),
                        Some(deliver),
                    );
                    row.fire(NewsKind::Stale, format_args!("stale {}", clock.seq), Party::coordinator());
                }
            }
        }
        row
    }
}

impl Writer {
    pub fn record_handback(&mut self, id: &TaskId, request: HandbackRequest) -> Result<HandbackOutcome> {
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
        self.write(|tx| {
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
                wait_id: format!("completion:{}", handback.id),
                handback,
            })
        })
    }

    pub fn supersede_handback(
        &mut self,
        id: &TaskId,
        handoff_id: Seq,
        replacement: Option<Seq>,
        reason: String,
    ) -> Result<Wait> {
        text::required(&reason, "--reason")?;
        if replacement == Some(handoff_id) {
            return Err(Error::usage("a handback cannot replace itself"));
        }
        self.write(|tx| {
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
            tx.wait(&format!("completion:{handoff_id}"))
        })
    }
}
