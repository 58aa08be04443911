//! Waits and review waits.

use fairway_model::review::{ReviewStatus, Verdict};
use fairway_model::{Domain, NextStep, TaskId, Time, TrackId, text};
use fairway_rules::review::PolicyStatus;
use fairway_rules::waits::{Action, ReviewWait, ReviewWaitState, Wait, WaitKind, WaitState};
use schemars::JsonSchema;
use serde::Serialize;

use super::Shown;
use crate::access::Lens;

#[derive(Serialize, JsonSchema)]
pub struct WaitRow {
    pub wait_id: String,
    pub kind: WaitKind,
    pub state: WaitState,
    pub action: Action,
    pub reason: String,
    pub task_id: Option<TaskId>,
    pub track_id: Option<TrackId>,
    pub domain: Option<Domain>,
    pub waiting_actor: String,
    pub waiting_on: String,
    pub next_actor: String,
    pub since: Time,
    pub created_at: Time,
    pub last_checked_at: Time,
    pub last_wake_attempt_at: Option<Time>,
    pub acknowledged_at: Option<Time>,
    pub expires_at: Option<Time>,
    pub delivery_status: Option<ReviewStatus>,
    pub outcome: Option<&'static str>,
    pub question: Option<String>,
    pub answer: Option<String>,
    pub blocking: bool,
    pub settled: bool,
    #[serde(skip)]
    pub suggested_command: Option<NextStep>,
}

impl Shown for Wait {
    type Row = WaitRow;

    fn row(&self, lens: Lens<'_>) -> WaitRow {
        WaitRow {
            wait_id: match self.kind {
                // A session's id is often its thread's.
                WaitKind::ProviderSession if !lens.is_local() => {
                    format!("session:{}", &text::digest(self.wait_id.to_string())[..12])
                }
                _ => self.wait_id.to_string(),
            },
            kind: self.kind,
            state: self.state,
            action: self.action,
            reason: lens.wait_reason(self),
            task_id: self.task_id.clone().filter(|id| lens.sees(id)),
            track_id: self.track_id.clone().filter(|id| lens.sees_track(id)),
            domain: self.domain.clone(),
            waiting_actor: lens.party(&self.waiting_actor),
            waiting_on: lens.awaited(self),
            next_actor: lens.turn(&self.next_actor),
            since: self.since,
            created_at: self.created_at,
            last_checked_at: self.last_checked_at,
            last_wake_attempt_at: self.last_wake_attempt_at,
            acknowledged_at: self.acknowledged_at,
            expires_at: self.expires_at,
            delivery_status: self.delivery_status,
            outcome: self.outcome,
            question: self.question.as_deref().map(|question| lens.typed(question)),
            answer: self.answer.as_deref().map(|answer| lens.typed(answer)),
            blocking: self.blocking,
            settled: self.settled,
            suggested_command: lens.inside(&self.suggested_command),
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct ReviewWaitRow {
    pub wait_id: String,
    pub task_id: TaskId,
    pub domain: Domain,
    pub state: ReviewWaitState,
    pub blocking: bool,
    pub reason: String,
    pub action: Action,
    pub last_notified_at: Option<Time>,
    pub expected_response_at: Option<Time>,
    pub resolved_at: Option<Time>,
    pub status: ReviewStatus,
    pub round: u32,
    pub attempts: u32,
    pub verdict: Option<Verdict>,
    pub policy_status: PolicyStatus,
}

impl Shown for ReviewWait {
    type Row = ReviewWaitRow;

    fn row(&self, lens: Lens<'_>) -> ReviewWaitRow {
        ReviewWaitRow {
            wait_id: self.wait_id.to_string(),
            task_id: self.task_id.clone(),
            domain: self.domain.clone(),
            state: self.state,
            blocking: self.blocking,
            reason: if lens.is_local() { self.reason.clone() } else { lens.reason(self.action, None) },
            action: self.action,
            last_notified_at: self.last_notified_at,
            expected_response_at: self.expected_response_at,
            resolved_at: self.resolved_at,
            status: self.status,
            round: self.round,
            attempts: self.attempts,
            verdict: self.verdict,
            policy_status: self.policy_status,
        }
    }
}
