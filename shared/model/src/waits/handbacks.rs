//! Finished work, passed to whoever acts next.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Role, Seq};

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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Supersession {
    pub handoff_id: Seq,
    pub replacement_handoff_id: Option<Seq>,
    pub reason: String,
}
