//! The watcher starts an agent for one task, and sees it exit.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::PidOrigin;
use crate::{Role, Seq, SessionId, Time};

vocabulary! {
    /// What an agent is started for.
    pub enum Duty("duty") {
        Author = "author",
        Reviewer = "reviewer",
        /// Any other news of the task, such as a handback.
        Listener = "listener",
    }
}

/// It is recorded before the process becomes the agent, so no agent runs that the record lacks.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AgentStart {
    pub session_id: SessionId,
    pub role: Role,
    pub duty: Duty,
    pub host: String,
    pub pid: u32,
    pub pid_origin: PidOrigin,
}

vocabulary! {
    pub enum Ending("ending") {
        /// Nothing was left for it to do.
        Finished = "finished",
        /// It recorded something, and left while it was still its turn.
        Unfinished = "unfinished",
        RecordedNothing = "recorded_nothing",
        Died = "died",
        NotStarted = "not_started",
        /// Its model gave an error.
        TurnFailed = "turn_failed",
        OutOfUsage = "out_of_usage",
    }
}

impl Ending {
    /// Whether another try is likely to go the same way.
    pub fn is_setback(self) -> bool {
        match self {
            Self::RecordedNothing | Self::Died | Self::NotStarted => true,
            Self::Finished | Self::Unfinished | Self::TurnFailed | Self::OutOfUsage => false,
        }
    }

    /// Whether the fault was its model's, which may pass by itself.
    pub fn is_failed_turn(self) -> bool {
        matches!(self, Self::TurnFailed | Self::OutOfUsage)
    }

    /// It follows "the agent".
    pub fn as_deed(self) -> &'static str {
        match self {
            Self::Finished => "finished its turn",
            Self::Unfinished => "left its work unfinished",
            Self::RecordedNothing => "recorded nothing",
            Self::Died => "died",
            Self::NotStarted => "could not be started",
            Self::TurnFailed => "got an error from its model",
            Self::OutOfUsage => "ran out of usage",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AgentExit {
    /// The fact of its start.
    pub start: Seq,
    pub ending: Ending,
    /// Known only to the watcher that started it. A signal gives 128 and its number.
    pub exit_code: Option<i64>,
    /// Why it could not be started.
    pub reason: Option<String>,
    /// When its usage limit resets, if it was told.
    pub resets_at: Option<Time>,
}
