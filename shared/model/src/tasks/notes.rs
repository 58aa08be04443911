//! What is recorded about work in progress: evidence, handoffs and checkpoints.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::failures::FailureClass;
use crate::git::RanOn;
use crate::text::credentials::{MARK, Reading, without_credentials, without_values};
use crate::{Role, Time, TrackId};

vocabulary! {
    pub enum EvidenceResult("result") {
        Pass = "pass" | "success" | "passed",
        Fail = "fail" | "failure" | "failed",
        Partial = "partial",
        Skipped = "skipped",
        Blocked = "blocked",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    pub command_text: String,
    pub result: EvidenceResult,
    pub artifact_path: Option<String>,
    pub artifact_type: Option<String>,
    /// What `fairway check` found at the artifact's path.
    pub artifact: Option<ArtifactCheck>,
    pub duration_seconds: Option<f64>,
    pub commit_sha: Option<String>,
    pub failure_class: Option<FailureClass>,
    pub notes: Option<String>,
    /// With none, there was no git.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ran_on: Option<RanOn>,
    /// The commit at which the task had landed, if it ran in a checkout that has that commit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub with_landing: Option<String>,
    /// The `[[checks]]` entry that `fairway check` ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<String>,
    /// `fairway check` ran it, so it is not just someone's word.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub witnessed: bool,
    /// The watcher read it from the forge.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ci: Option<crate::forge::CiRun>,
}

/// A failed check or CI run is set aside.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Withdrawal {
    /// The evidence, or the monitor's result.
    pub fact_id: crate::Seq,
    pub reason: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ArtifactCheck {
    pub found: bool,
    pub sha256: Option<String>,
}

impl Evidence {
    pub fn new(command_text: String, result: EvidenceResult) -> Self {
        Self {
            command_text,
            result,
            artifact_path: None,
            artifact_type: None,
            artifact: None,
            duration_seconds: None,
            commit_sha: None,
            failure_class: None,
            notes: None,
            ran_on: None,
            with_landing: None,
            check: None,
            witnessed: false,
            ci: None,
        }
    }

    pub fn ran_the_same_as(&self, other: &Self) -> bool {
        let is_same = |one: &str, other: &str| one.split_whitespace().eq(other.split_whitespace());
        let [one, other] = [&self.command_text, &other.command_text];
        // An adopted or older fact has its secret still.
        let hidden = |text| without_credentials(text, Reading::Command);
        is_same(one, other) || one.contains(MARK) != other.contains(MARK) && is_same(&hidden(one), &hidden(other))
    }

    /// A shell puts a variable's value into a command line, and a fact cannot be deleted.
    /// A declared check's command comes from the config, and has to match it.
    pub fn without_secrets(mut self, known: &[String]) -> Self {
        let hidden = |text: &str, reading| without_credentials(&without_values(text, known), reading).into_owned();
        if self.check.is_none() {
            self.command_text = hidden(&self.command_text, Reading::Command);
        }
        Self { notes: self.notes.map(|notes| hidden(&notes, Reading::Prose)), ..self }
    }

    pub fn has_artifact(&self) -> bool {
        self.artifact_path.is_some() && self.artifact.as_ref().is_none_or(|check| check.found)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Handoff {
    pub from_role: Role,
    pub to_role: Role,
    pub payload: String,
}

vocabulary! {
    pub enum CheckpointState("checkpoint state") {
        Planned = "planned",
        Active = "active",
        AwaitingInput = "awaiting_input",
        Review = "review",
        Done = "done",
        Parked = "parked",
        Abandoned = "abandoned",
    }
}

impl CheckpointState {
    pub fn is_open(self) -> bool {
        match self {
            Self::Planned | Self::Active | Self::AwaitingInput | Self::Review => true,
            Self::Done | Self::Parked | Self::Abandoned => false,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Checkpoint {
    pub state: CheckpointState,
    pub summary: String,
    /// The track that it belongs to.
    pub owner: Option<TrackId>,
    pub target_close_by: Option<Time>,
    pub artifact_path: Option<String>,
}

impl Evidence {
    fn lacks_its_artifact(&self) -> bool {
        self.artifact.as_ref().is_some_and(|check| !check.found)
    }

    pub fn is_failure(&self) -> bool {
        match self.result {
            EvidenceResult::Fail | EvidenceResult::Blocked => true,
            EvidenceResult::Pass => self.lacks_its_artifact(),
            EvidenceResult::Partial | EvidenceResult::Skipped => false,
        }
    }

    /// A pass of some other check says nothing about a failure.
    pub fn supersedes(&self, failure: &Self) -> bool {
        let same_command = self.ran_the_same_as(failure);
        let same_artifact = self.artifact_path.is_some() && self.artifact_path == failure.artifact_path;
        let passed = self.result == EvidenceResult::Pass && !self.lacks_its_artifact();
        passed
            && if failure.result == EvidenceResult::Pass {
                same_artifact || same_command && self.has_artifact()
            } else {
                same_command
            }
    }
}
