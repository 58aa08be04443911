//! The classes of failure, and the task that each one calls for.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, Result, TaskId, text};

vocabulary! {
    pub enum FailureClass("failure class") {
        ArtifactContract = "artifact_contract",
        ProviderApi = "provider_api",
        BrowserSurface = "browser_surface",
        SetupGate = "setup_gate",
        CallbackMissing = "callback_missing",
        RedactionFinding = "redaction_finding",
        CommitBoundary = "commit_boundary",
        UndeliveredHandoff = "undelivered_handoff",
        Unclassified = "unclassified",
    }
}

/// The template of a follow-up task.
pub struct Template {
    pub id_prefix: &'static str,
    pub kind: &'static str,
    pub route: &'static str,
    /// Completed by "for TASK".
    pub title: &'static str,
    pub may_change: &'static str,
    pub acceptance: &'static str,
}

impl FailureClass {
    pub fn template(self) -> Option<Template> {
        Some(match self {
            Self::ArtifactContract => Template {
                id_prefix: "HARNESS-FIX",
                kind: "bugfix",
                route: "harness/artifact-contract task",
                title: "Fix the artifact contract",
                may_change: "the harness and the artifact's schema",
                acceptance: "a non-live run writes the artifact, and it passes its schema",
            },
            Self::ProviderApi => Template {
                id_prefix: "OPS-FIX",
                kind: "proof",
                route: "provider API proof task",
                title: "Prove the provider API's behaviour",
                may_change: "the client code and its tests",
                acceptance: "the refused request and a working one are both on record, from a non-live account",
            },
            Self::BrowserSurface => Template {
                id_prefix: "HARNESS-FIX",
                kind: "readiness",
                route: "provider-surface readiness task",
                title: "Make the browser surface ready",
                may_change: "the browser's installation, permissions and launch settings",
                acceptance: "the browser starts and loads a page where the operator will run it",
            },
            Self::SetupGate => Template {
                id_prefix: "OPS-FIX",
                kind: "task",
                route: "setup/readback task",
                title: "Repair the setup",
                may_change: "setup scripts and non-live environments",
                acceptance: "setup passes, and reading it back shows the intended state",
            },
            Self::CallbackMissing => Template {
                id_prefix: "UAT-BUG",
                kind: "bug",
                route: "browser-flow contract task",
                title: "Restore the missing callback",
                may_change: "the flow's redirects, callbacks and their tests",
                acceptance: "a non-live run of the whole flow receives the callback",
            },
            Self::RedactionFinding => Template {
                id_prefix: "OPS-FIX",
                kind: "guard",
                route: "redaction guard task",
                title: "Guard against unredacted output",
                may_change: "the redaction rules, and whatever wrote the output",
                acceptance: "a test fails on the leak, and whoever owns the exposed value has been told",
            },
            Self::CommitBoundary => Template {
                id_prefix: "OPS-FIX",
                kind: "task",
                route: "commit-boundary lane",
                title: "Commit the reviewed files",
                may_change: "nothing but what is committed",
                acceptance: "the worktree is clean, and the reviewed commit holds every reviewed file",
            },
            Self::UndeliveredHandoff => Template {
                id_prefix: "OPS-FIX",
                kind: "task",
                route: "wait/wake notification task",
                title: "Get the handoff delivered",
                may_change: "provider targets, notifiers and session addresses",
                acceptance: "a notification to the recipient is recorded as delivered",
            },
            Self::Unclassified => return None,
        })
    }
}

/// Written `TASK/CLASS`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FindingId {
    pub task_id: TaskId,
    pub class: FailureClass,
}

impl fmt::Display for FindingId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.task_id, self.class)
    }
}

impl FromStr for FindingId {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self> {
        let (task, class) = typed.split_once('/').ok_or_else(|| {
            Error::usage(format!("\"{}\" is not a finding", text::excerpt(typed, 60)))
                .hint("write it like T-1/provider_api, as `fairway audit failure-routing` does")
        })?;
        Ok(Self { task_id: task.parse()?, class: class.parse()? })
    }
}

serde_as_text!(FindingId);

schema_as_text!(FindingId);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CreatedFollowUp {
    pub finding: String,
    pub task_id: TaskId,
}
