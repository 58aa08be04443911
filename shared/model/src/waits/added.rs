//! Waits added by hand, and how any wait is settled.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Domain, MonitorId, NewsKey, Party, SessionId, Time, TrackId, WaitId};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AddedWait {
    pub condition: Condition,
    pub waiter: Party,
    pub track_id: Option<TrackId>,
    /// These three narrow the condition to one session, monitor or review.
    pub session_id: Option<SessionId>,
    pub monitor_id: Option<MonitorId>,
    pub domain: Option<Domain>,
    /// Where to wake the waiter, if not at its usual address.
    pub target: Option<String>,
    pub provider: Option<String>,
    /// With none, the response window applies.
    pub deadline: Option<Time>,
    pub deadline_source: Option<String>,
    /// For `answer`, the question.
    pub reason: Option<String>,
    /// The waiter's notes to itself.
    pub label: Option<String>,
    pub next_action: Option<String>,
    pub suggested_command: Option<String>,
}

impl AddedWait {
    pub fn new(condition: Condition, waiter: Party) -> Self {
        Self {
            condition,
            waiter,
            track_id: None,
            session_id: None,
            monitor_id: None,
            domain: None,
            target: None,
            provider: None,
            deadline: None,
            deadline_source: None,
            reason: None,
            label: None,
            next_action: None,
            suggested_command: None,
        }
    }
}

vocabulary! {
    pub enum Condition("condition") {
        ReviewsComplete = "reviews_complete",
        ReviewNotificationFailed = "review_notification_failed",
        Landed = "landed",
        CompletionHandbackReady = "completion_handback_ready",
        ProviderSessionCompleted = "provider_session_completed",
        ProviderSessionBlocked = "provider_session_blocked",
        ProviderSessionStale = "provider_session_stale",
        TaskUnblocked = "task_unblocked",
        CiFinished = "ci_finished",
        DeployFinished = "deploy_finished",
        UatFinished = "uat_finished",
        ApprovalRequired = "approval_required",
        LiveWindowDeadlineMissed = "live_window_deadline_missed",
        TrackMemoryStale = "track_memory_stale",
        MonitorFinished = "monitor_finished",
        Answer = "answer",
        Manual = "manual",
    }
}

/// What a condition is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum About {
    /// Someone's work on the task.
    Work,
    Session,
    Monitor,
    Track,
    Nothing,
}

impl Condition {
    pub fn about(self) -> About {
        match self {
            Self::ReviewsComplete
            | Self::Landed
            | Self::ReviewNotificationFailed
            | Self::CompletionHandbackReady
            | Self::TaskUnblocked
            | Self::ApprovalRequired
            | Self::LiveWindowDeadlineMissed => About::Work,
            Self::ProviderSessionCompleted | Self::ProviderSessionBlocked | Self::ProviderSessionStale => {
                About::Session
            }
            Self::CiFinished | Self::DeployFinished | Self::UatFinished | Self::MonitorFinished => About::Monitor,
            Self::TrackMemoryStale => About::Track,
            Self::Answer | Self::Manual => About::Nothing,
        }
    }

    /// Whether it can still come true once its task is finished, as a deploy can.
    pub fn outlives_its_task(self) -> bool {
        self.about() != About::Work
    }

    /// Whether it needs the task's own people to act.
    pub fn waits_for_work(self) -> bool {
        self.about() == About::Work || self == Self::ProviderSessionCompleted
    }
}

vocabulary! {
    pub enum Settled("settlement") {
        Acknowledged = "acknowledged",
        Cancelled = "cancelled",
        Answered = "answered",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Settlement {
    pub wait_id: WaitId,
    pub how: Settled,
    /// The news that was acknowledged. Later news of the same wait has other keys.
    pub keys: Vec<NewsKey>,
    /// The reason, or the answer.
    pub text: Option<String>,
}
