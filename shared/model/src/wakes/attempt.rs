//! The record of an attempt to tell someone. No prompt is ever stored.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::NewsKind;
use crate::config::TargetType;
use crate::review::{Notification, NotificationState};
use crate::sessions::Agent;
use crate::{NewsKey, Party, Role, Seq, Time};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WakeAttempt {
    pub recipient: Party,
    /// The parties that the recipient heard it for, such as its role.
    pub also_told: Vec<Party>,
    pub kind: NewsKind,
    /// The id of the message that carried it.
    pub signature: String,
    #[serde(deserialize_with = "crate::lists::exact")]
    pub keys: Vec<NewsKey>,
    /// When the oldest of its news came about.
    pub news_at: Option<Time>,
    /// The last fact before it was sent. A recipient can act before the attempt is recorded.
    #[serde(default)]
    pub as_of: Seq,
    /// `sent`, `notification_delivered`, `notification_failed`, or `intent` while it is held back.
    pub state: NotificationState,
    pub provider: Option<String>,
    pub target: Option<String>,
    /// The proof, or why it did not go out.
    pub reason: Option<String>,
    pub retry: Option<Retry>,
    /// It went to a log or to someone else's address, so the recipient itself may not have heard.
    pub stand_in: bool,
}

impl WakeAttempt {
    /// The provider of a wake that is delivered by starting an agent. Its target is the role.
    pub const START: &str = "start";

    pub fn started_an_agent(&self) -> bool {
        self.went_out() && self.provider.as_deref() == Some(Self::START)
    }

    pub fn went_out(&self) -> bool {
        matches!(self.state, NotificationState::Sent | NotificationState::NotificationDelivered)
    }

    /// Whether its address is one agent's thread or pane.
    pub fn goes_to_an_agent(&self) -> bool {
        let is_agent = |provider: &str| provider == TargetType::Tmux.as_str() || provider.parse::<Agent>().is_ok();
        !self.stand_in && self.provider.as_deref().is_some_and(is_agent)
    }

    /// A failure that somebody has to fix.
    pub fn is_refusal(&self) -> bool {
        self.state.is_failure() && self.retry.is_none()
    }

    /// Whether a transport took it for `party`, so that it is not sent again.
    pub fn tells(&self, party: &Party) -> bool {
        self.went_out() && (self.recipient == *party || self.also_told.contains(party))
    }

    /// Whether there is proof that `party` itself got it.
    pub fn reached(&self, party: &Party) -> bool {
        self.tells(party) && !self.stand_in && self.state == NotificationState::NotificationDelivered
    }

    /// As a row on the `coordinator` domain. A request to a reviewer has its row on the reviewer's domain instead.
    pub fn as_notification(&self) -> Option<Notification> {
        let detail = self.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        let reason = format!("wake {} for {}, signature={}{detail}", self.kind.event(), self.recipient, self.signature);
        (self.kind != NewsKind::ReviewRequested).then(|| {
            self.on(Notification {
                reason: Some(reason),
                ..Notification::new(Role::coordinator().as_domain(), self.state)
            })
        })
    }

    pub fn on(&self, notification: Notification) -> Notification {
        Notification { provider: self.provider.clone(), target: self.target.clone(), automatic: true, ..notification }
    }

    pub fn says_the_same(&self, other: &Self) -> bool {
        (self.state, &self.reason, &self.target) == (other.state, &other.reason, &other.target)
    }
}

vocabulary! {
    pub enum RetryCause("cause of a retry") {
        BackOff = "back_off",
        /// The receiver named the time.
        RetryAfter = "retry_after",
        Interrupted = "interrupted",
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Retry {
    pub at: Time,
    pub cause: RetryCause,
}
