//! What became of one attempt to send. A failed send is a value, not an error.

use std::time::Duration;

/// Each variant carries a short phrase for people. None may quote a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// A transport took it; nothing shows yet that it arrived.
    Accepted(String),
    /// It arrived, with this proof.
    Delivered(String),
    /// Nothing was sent because the recipient is occupied. This is not a failed attempt.
    Held(String),
    /// It failed in a way that may pass. `after` is the pause that the receiver asked for.
    Failed { cause: String, after: Option<Duration> },
    /// It failed in a way that somebody has to fix.
    Refused(String),
}

impl Outcome {
    pub fn failed(cause: impl Into<String>) -> Self {
        Self::Failed { cause: cause.into(), after: None }
    }

    pub fn went_out(&self) -> bool {
        matches!(self, Self::Accepted(_) | Self::Delivered(_))
    }

    pub fn detail(&self) -> &str {
        let (Self::Accepted(text)
        | Self::Delivered(text)
        | Self::Held(text)
        | Self::Failed { cause: text, .. }
        | Self::Refused(text)) = self;
        text
    }
}

/// A step of a send. `Err` ends the send early with that outcome.
pub type Step<T> = Result<T, Outcome>;
