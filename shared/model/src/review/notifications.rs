//! What was done to reach a reviewer.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Domain, Error, Result, Seq, text};

vocabulary! {
    pub enum NotificationState("notification state") {
        Intent = "intent",
        HandoffRecorded = "handoff_recorded",
        Sent = "sent",
        NotificationDelivered = "notification_delivered" | "delivered",
        ThreadSteered = "thread_steered",
        Acknowledged = "acknowledged",
        ReviewAcknowledged = "review_acknowledged",
        /// A claim that a review exists. Only a verdict settles a wait.
        ReviewRecorded = "review_recorded",
        Failed = "failed",
        NotificationFailed = "notification_failed",
    }
}

impl NotificationState {
    /// What it says about the request. An intent says nothing.
    pub fn review_status(self) -> Option<ReviewStatus> {
        match self {
            Self::Intent => None,
            Self::HandoffRecorded => Some(ReviewStatus::HandoffRecorded),
            Self::Sent => Some(ReviewStatus::SentAwaitingAck),
            Self::NotificationDelivered | Self::ThreadSteered => Some(ReviewStatus::NotificationDelivered),
            Self::Acknowledged | Self::ReviewAcknowledged | Self::ReviewRecorded => {
                Some(ReviewStatus::ReviewAcknowledged)
            }
            Self::Failed | Self::NotificationFailed => Some(ReviewStatus::NotificationFailed),
        }
    }

    pub fn is_failure(self) -> bool {
        self.review_status() == Some(ReviewStatus::NotificationFailed)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Notification {
    pub domain: Domain,
    pub state: NotificationState,
    /// The handoff or completion handback that it is about.
    pub handoff_id: Option<Seq>,
    pub provider: Option<String>,
    pub target: Option<String>,
    pub reason: Option<String>,
    /// Recorded by Fairway as it delivered, so it is no sign that anyone acted.
    pub automatic: bool,
    /// An intent that makes the request news to the reviewer again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub nudge: bool,
}

impl Notification {
    /// Starts the provider of what `notify send` records.
    pub const BY_NOTIFIER: &str = "external-notifier/";

    /// Whether Fairway itself sent it, as opposed to someone saying that they did.
    pub fn was_sent_by_fairway(&self) -> bool {
        self.automatic || self.provider.as_ref().is_some_and(|provider| provider.starts_with(Self::BY_NOTIFIER))
    }

    pub fn new(domain: Domain, state: NotificationState) -> Self {
        Self {
            domain,
            state,
            handoff_id: None,
            provider: None,
            target: None,
            reason: None,
            automatic: false,
            nudge: false,
        }
    }

    pub fn check(&self) -> Result<()> {
        match self.state.is_failure() && text::given(self.reason.clone()).is_none() {
            true => Err(Error::refused("a failed notification needs a reason").hint("pass --reason")),
            false => Ok(()),
        }
    }
}

vocabulary! {
    /// How far a request for review has got.
    pub enum ReviewStatus("review status") {
        MissingNotification = "missing_notification",
        HandoffRecorded = "handoff_recorded",
        SentAwaitingAck = "sent_awaiting_ack",
        NotificationFailed = "notification_failed",
        NotificationDelivered = "notification_delivered",
        ReviewAcknowledged = "review_acknowledged",
        ReviewRecorded = "review_recorded",
    }
}
