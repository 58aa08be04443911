//! The phases of a live window, their order, and what each means when the recorder says no more.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Role, TaskId, Time};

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

/// What a phase asks of its next actor.
pub(super) struct Duty {
    pub next_action: &'static str,
    pub if_missed: &'static str,
    pub forbidden: &'static [&'static str],
}

impl Phase {
    pub fn is_open(self) -> bool {
        !matches!(self, Self::Done | Self::Blocked)
    }

    /// Whether the live system may be touched in this phase, given an authorisation that stands.
    pub(super) fn executes(self) -> bool {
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

    /// The command that records this phase.
    pub(super) fn command(self, id: &TaskId) -> String {
        let authority = if self == Self::ExecutionAuthorized { " --authorized-by NAME" } else { "" };
        format!("fairway live-window record {id} --phase {self}{authority}")
    }

    pub(super) fn duty(self) -> Duty {
        let (next_action, if_missed, forbidden): (_, _, &[_]) = match self {
            Self::PacketReady => (
                "get the packet approved in every required domain",
                "chase the missing reviews, or block the window",
                &["any live action", "using live credentials"],
            ),
            Self::ApprovalsReady => (
                "have a person authorise execution for a bounded window",
                "ask again for authorisation, or block the window",
                &["any live action", "changing the approved packet"],
            ),
            Self::ExecutionAuthorized => (
                "record that the run starts, then run what was approved",
                "do not start; get a new authorisation",
                &["anything outside the approved packet", "starting after the deadline"],
            ),
            Self::OperatorRunning => (
                "finish the run and record its evidence",
                "stop, record the evidence so far, and close out",
                &["anything outside the approved packet", "running past the deadline", "a second attempt"],
            ),
            Self::CloseoutRequired => (
                "hand back the result, and record done or blocked",
                "have the coordinator decide between done and blocked",
                &["any further live action"],
            ),
            Self::Done => ("close the task", "nothing: the window is closed", &["any further live action"]),
            Self::Blocked => (
                "remove the cause, then prepare a new packet",
                "nothing: the window is closed",
                &["any live action", "reusing the earlier authorisation"],
            ),
        };
        Duty { next_action, if_missed, forbidden }
    }
}
