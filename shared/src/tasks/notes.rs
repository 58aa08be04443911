//! What is recorded about work in progress: evidence, handoffs and checkpoints.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Task;
use crate::git::Revision;
use crate::store::Transaction;
use crate::{Event, Recorded, Result, Role, TaskId, Time, TrackId, View, Writer, text};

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
    pub failure_class: Option<crate::failures::FailureClass>,
    pub notes: Option<String>,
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
        }
    }

    pub(crate) fn ran_the_same_as(&self, other: &Self) -> bool {
        self.command_text.split_whitespace().eq(other.command_text.split_whitespace())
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

/// A task's newest checkpoint.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct CheckpointRow {
    pub task_id: TaskId,
    #[serde(flatten)]
    pub checkpoint: Recorded<Checkpoint>,
    pub open: bool,
    /// Open and past its target, or active with no newer fact for `checkpoint_stale_after`.
    pub stale: bool,
}

impl Task {
    /// What gates count: a pass says nothing once its command has failed since.
    pub(super) fn standing_evidence(&self) -> impl Iterator<Item = Recorded<&Evidence>> {
        let failures: Vec<_> = self.evidence().filter(|evidence| evidence.result == EvidenceResult::Fail).collect();
        self.evidence().filter(move |evidence| {
            let mut later = failures.iter().rev().take_while(|failure| failure.id > evidence.id);
            evidence.result != EvidenceResult::Pass || !later.any(|failure| failure.ran_the_same_as(evidence))
        })
    }
}

impl View<'_> {
    pub fn checkpoint_row(&self, task: &Task) -> Option<CheckpointRow> {
        let checkpoint = task.checkpoints().next_back()?.cloned();
        let open = checkpoint.state.is_open() && !self.is_finished(task);
        let quiet_from = crate::config::after(task.last_activity.at, self.config.coordinator.checkpoint_stale_after);
        let due = checkpoint.target_close_by.or(quiet_from.filter(|_| checkpoint.state == CheckpointState::Active));
        Some(CheckpointRow {
            task_id: task.id().clone(),
            open,
            stale: open && due.is_some_and(|due| due <= self.now),
            checkpoint,
        })
    }
}

impl Transaction<'_> {
    /// Records `payload` on a task that must exist, and returns it with its id.
    pub(crate) fn note<T: Clone>(
        &mut self,
        id: &TaskId,
        payload: T,
        event: fn(Box<T>) -> Event,
    ) -> Result<Recorded<T>> {
        self.task(id)?;
        let seq = self.record(id, event(payload.clone().into()))?;
        Ok(Recorded { id: seq, created_at: self.now, actor: self.caller.actor(), fact: payload })
    }
}

impl Writer {
    pub fn record_evidence(&mut self, id: &TaskId, evidence: Evidence) -> Result<Recorded<Evidence>> {
        text::required(&evidence.command_text, "--command-text")?;
        if evidence.duration_seconds.is_some_and(|seconds| !seconds.is_finite() || seconds < 0.0) {
            return Err(crate::Error::usage("--duration-seconds must be zero or more"));
        }
        self.write(|tx| tx.note(id, evidence, Event::Evidence))
    }

    /// Records the evidence of a command that was just run, and what the task's branch looks like after it.
    pub fn record_check(&mut self, id: &TaskId, evidence: Evidence) -> Result<Recorded<Evidence>> {
        let sighting = self.look_at_git(id, &Revision::default(), false)?;
        self.write(|tx| {
            tx.record_sighting_if_open(id, &sighting)?;
            tx.note(id, evidence, Event::Evidence)
        })
    }

    pub fn record_handoff(&mut self, id: &TaskId, to_role: Role, payload: String) -> Result<Recorded<Handoff>> {
        text::required(&payload, "--payload")?;
        self.write(|tx| {
            let from_role = tx.caller.role.clone().unwrap_or(tx.task(id)?.owner.clone());
            let to_role = tx.config.spelled(to_role);
            tx.note(id, Handoff { from_role, to_role, payload }, Event::Handoff)
        })
    }

    pub fn record_checkpoint(&mut self, id: &TaskId, checkpoint: Checkpoint) -> Result<Recorded<Checkpoint>> {
        text::required(&checkpoint.summary, "--summary")?;
        self.write(|tx| tx.note(id, checkpoint, Event::Checkpoint))
    }
}
