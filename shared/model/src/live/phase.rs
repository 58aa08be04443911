//! The phases of a live window, and their order.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Role, Time};

vocabulary! {
    pub enum Phase("phase") {
        PacketReady = "packet_ready" | "packet_prepared" | "reviews_routed",
        ApprovalsReady = "approvals_ready" | "approvals_readback",
        ExecutionAuthorized = "execution_authorized" | "gate_authorized",
        OperatorRunning = "operator_running" | "gate_running",
        CloseoutRequired = "closeout_required" | "closeout" | "next_decision",
        Done = "done",
        Blocked = "blocked",
    }
}

/// A window entered a phase. What is absent takes the phase's default when it is shown.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WindowPhase {
    pub phase: Phase,
    pub next_owner: Option<Role>,
    pub next_action: Option<String>,
    /// What the recorder said about authorisation. It grants nothing.
    pub authorization_note: Option<String>,
    pub authorized_by: Option<String>,
    /// What the next actor should run. Fairway never runs it.
    pub command: Option<String>,
    pub missed_deadline_action: Option<String>,
    pub target_close_by: Option<Time>,
    pub artifact_path: Option<String>,
    pub forbidden_actions: Vec<String>,
}

impl WindowPhase {
    pub fn new(phase: Phase) -> Self {
        Self {
            phase,
            next_owner: None,
            next_action: None,
            authorization_note: None,
            authorized_by: None,
            command: None,
            missed_deadline_action: None,
            target_close_by: None,
            artifact_path: None,
            forbidden_actions: Vec::new(),
        }
    }
}

impl Phase {
    pub fn is_open(self) -> bool {
        !matches!(self, Self::Done | Self::Blocked)
    }

    /// Whether the live system may be touched in this phase, given an authorisation that stands.
    pub fn executes(self) -> bool {
        matches!(self, Self::ExecutionAuthorized | Self::OperatorRunning)
    }

    /// The phases that can be recorded after `current`, the usual one first.
    pub fn after(current: Option<Self>) -> &'static [Self] {
        use Phase::*;
        match current {
            None | Some(Blocked) => &[PacketReady, Blocked],
            Some(PacketReady) => &[ApprovalsReady, PacketReady, Blocked],
            Some(ApprovalsReady) => &[ExecutionAuthorized, ApprovalsReady, PacketReady, Blocked],
            Some(ExecutionAuthorized) => &[OperatorRunning, ExecutionAuthorized, ApprovalsReady, PacketReady, Blocked],
            Some(OperatorRunning) => &[CloseoutRequired, OperatorRunning, ExecutionAuthorized, Blocked],
            Some(CloseoutRequired) => &[Done, CloseoutRequired, PacketReady, Blocked],
            Some(Done) => &[PacketReady],
        }
    }
}
