//! What became of one attempt to send. A failed send is a value, not an error.

use std::time::Duration;

use crate::review::NotificationState;

/// Each variant carries a short phrase for people. None may quote a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// A transport took it; nothing shows yet that it arrived.
    Accepted(String),
    /// It arrived, with this proof.
    Delivered(String),
    /// Nothing was sent because the recipient is occupied. This is not a failure.
    Held(String),
    /// Nothing was sent because it was not safe to. This is a failure, and one that is cheap to look at again.
    Obstructed(String),
    /// It failed in a way that may pass. `after` is the pause that the receiver asked for.
    Failed { cause: String, after: Option<Duration> },
    /// It failed in a way that somebody has to fix.
    Refused(String),
    /// Its watcher stopped before it knew.
    Interrupted,
}

impl Outcome {
    pub fn failed(cause: impl Into<String>) -> Self {
        Self::Failed { cause: cause.into(), after: None }
    }

    pub fn went_out(&self) -> bool {
        matches!(self, Self::Accepted(_) | Self::Delivered(_))
    }

    /// Whether trying again is likely to meet the same thing, which is then recorded only once.
    pub fn is_standing(&self) -> bool {
        matches!(self, Self::Held(_) | Self::Obstructed(_) | Self::Refused(_))
    }

    pub fn state(&self) -> NotificationState {
        match self {
            Self::Accepted(_) => NotificationState::Sent,
            Self::Delivered(_) => NotificationState::NotificationDelivered,
            Self::Held(_) | Self::Interrupted => NotificationState::Intent,
            Self::Obstructed(_) | Self::Failed { .. } | Self::Refused(_) => NotificationState::NotificationFailed,
        }
    }

    pub fn detail(&self) -> &str {
        match self {
            Self::Accepted(text)
            | Self::Delivered(text)
            | Self::Held(text)
            | Self::Obstructed(text)
            | Self::Failed { cause: text, .. }
            | Self::Refused(text) => text,
            Self::Interrupted => "the watcher stopped while sending it, so it is repeated with the same id",
        }
    }
}
