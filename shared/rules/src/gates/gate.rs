//! One thing that a task needs.

use fairway_model::{NextStep, StepFields, vocabulary};
use schemars::JsonSchema;
use serde::Serialize;

vocabulary! {
    pub enum GateKind("gate") {
        /// Git can show where the work is.
        Git = "git",
        /// It is blocked, or awaits a person's answer or input.
        Hold = "hold",
        Dependency = "dependency",
        /// A declared check, or one that failed.
        Check = "check",
        Review = "review",
        Evidence = "evidence",
        Handoff = "handoff",
        Workstream = "workstream",
        /// Uncommitted files.
        Worktree = "worktree",
        /// A conflict with the trunk.
        Conflict = "conflict",
        /// Its pull request has this content, and can be merged.
        PullRequest = "pull_request",
        Landed = "landed",
    }
}

impl GateKind {
    /// The others stop a merge, and not the closing of work that is merged.
    pub(super) fn guards_closing(self) -> bool {
        match self {
            Self::Git
            | Self::Dependency
            | Self::Check
            | Self::Review
            | Self::Evidence
            | Self::Handoff
            | Self::Workstream
            | Self::Landed => true,
            Self::Hold | Self::Worktree | Self::Conflict | Self::PullRequest => false,
        }
    }
}

/// Why a gate is met, or why it is not and what to do.
pub(super) type Outcome = Result<String, (String, NextStep)>;

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Gate {
    pub kind: GateKind,
    pub name: String,
    pub ok: bool,
    pub blocking: bool,
    pub detail: String,
    #[serde(flatten, serialize_with = "StepFields::of")]
    #[schemars(with = "StepFields")]
    pub suggested_command: Option<NextStep>,
}

impl Gate {
    pub fn stops(&self) -> bool {
        self.blocking && !self.ok
    }

    pub(super) fn new(kind: GateKind, name: impl ToString, blocking: bool, outcome: Outcome) -> Self {
        let (ok, detail, suggested_command) = match outcome {
            Ok(detail) => (true, detail, None),
            Err((detail, command)) => (false, detail, Some(command)),
        };
        Self { kind, name: name.to_string(), ok, blocking, detail, suggested_command }
    }
}
