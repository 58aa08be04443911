//! What an agent is doing, as its hooks and its own records show.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Seq, Time};

vocabulary! {
    pub enum Doing("activity") {
        Working = "working",
        /// It has asked for permission, and only a person can answer.
        AtPrompt = "at_prompt",
        Idle = "idle",
        Interrupted = "interrupted",
        Failed = "failed",
        OutOfUsage = "out_of_usage",
    }
}

impl Doing {
    pub fn is_mid_turn(self) -> bool {
        match self {
            Self::Working | Self::AtPrompt => true,
            Self::Idle | Self::Interrupted | Self::Failed | Self::OutOfUsage => false,
        }
    }

    pub fn is_failure(self) -> bool {
        match self {
            Self::Failed | Self::OutOfUsage => true,
            Self::Working | Self::AtPrompt | Self::Idle | Self::Interrupted => false,
        }
    }
}

/// Each says all that there is to know, so only a session's newest is read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Activity {
    pub doing: Doing,
    /// When the usage limit resets, if the agent was told.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resets_at: Option<Time>,
    /// Until a turn ends well.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failing: Option<Failing>,
}

/// Turns that have failed in a row.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Failing {
    pub turns: u32,
    /// The fact that recorded the first.
    pub since: Seq,
}
