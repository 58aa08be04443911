//! Facts that change a task's state.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::git::Outset;
use crate::{Actor, Role, Status, Time};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Claim {
    pub role: Role,
    /// `in_progress`, unless a task in review was taken over.
    pub status: Status,
    pub branch: Option<String>,
    pub taken_from: Option<Actor>,
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outset: Option<Box<Outset>>,
}

/// A task's state as a backlog file gave it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ImportedState {
    pub status: Status,
    pub owner: Option<Role>,
    pub branch: Option<String>,
    pub completed_at: Option<Time>,
    pub commit_sha: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Transition {
    pub from_status: Status,
    pub to_status: Status,
    /// Whether the new state was terminal when it was entered.
    pub finished: bool,
    pub reason: Option<String>,
    pub commit_sha: Option<String>,
    /// The gates that `--force` overrode.
    pub overridden: Vec<String>,
    /// Someone else cancelled it while it was held.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub tells_holder: bool,
    /// For a task that starts without a claim.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outset: Option<Box<Outset>>,
}

impl Transition {
    /// Whether it finishes the task, and does not cancel it.
    pub fn completes(&self) -> bool {
        self.finished && !self.to_status.is(Status::CANCELLED)
    }

    /// To a state that is not terminal, with nothing more to say.
    pub fn plain(from_status: Status, to_status: Status) -> Self {
        Self {
            from_status,
            to_status,
            finished: false,
            reason: None,
            commit_sha: None,
            overridden: Vec::new(),
            outset: None,
            tells_holder: false,
        }
    }
}
