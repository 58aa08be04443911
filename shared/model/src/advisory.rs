//! What can be asked, and the typed answer to each question.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Role, SessionId, Subject, TaskId, TrackId, text};

vocabulary! {
    #[derive(Default)]
    pub enum Job("job") {
        #[default]
        NextAction = "next_action" | "suggest_next_action",
        ClassifyState = "classify_state" | "classify",
        SummarizeEvidence = "summarize_evidence" | "summarise_evidence",
        StaleSessions = "stale_sessions" | "spot_stale_sessions" | "detect_stale_sessions",
        DraftHandoff = "draft_handoff",
        RankReady = "rank_ready" | "rank_ready_tasks",
        LabelBlocked = "label_blocked" | "label_blocked_reason",
        RefreshMemory = "refresh_memory" | "memory_refresh" | "propose_memory_refresh",
    }
}

vocabulary! {
    /// All that advice can recommend. None of these approves, merges, deploys or changes a status.
    pub enum AdviceAction("action") {
        InspectTask = "inspect_task",
        RouteReview = "route_review",
        RecordEvidence = "record_evidence",
        RefreshMemory = "refresh_memory",
        RenderPacket = "render_packet",
        CreateFollowUp = "create_follow_up",
        WakeProvider = "wake_provider",
        RunPreflight = "run_preflight",
        RecordCheckpoint = "record_checkpoint",
    }
}

impl AdviceAction {
    /// Whether it is safe on a task of any risk.
    pub fn is_harmless(self) -> bool {
        match self {
            Self::InspectTask | Self::RenderPacket | Self::RefreshMemory => true,
            Self::RouteReview
            | Self::RecordEvidence
            | Self::CreateFollowUp
            | Self::WakeProvider
            | Self::RunPreflight
            | Self::RecordCheckpoint => false,
        }
    }
}

vocabulary! {
    pub enum WorkState("state") {
        Ready = "ready",
        Active = "active",
        Waiting = "waiting",
        Blocked = "blocked",
        Stale = "stale",
        Conflicting = "conflicting",
        Done = "done",
    }
}

vocabulary! {
    /// The newest run of each command, taken together.
    pub enum EvidenceOutcome("outcome") {
        None = "none",
        Pass = "pass" | "passed",
        Fail = "fail" | "failed",
        Incomplete = "incomplete",
    }
}

vocabulary! {
    pub enum BlockedLabel("label") {
        Dependency = "dependency",
        Review = "review",
        Decision = "decision",
        Access = "access",
        FailingCheck = "failing_check",
        Environment = "environment",
        External = "external",
        Unclear = "unclear",
    }
}

/// The part of an answer that is particular to its job.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "job", rename_all = "snake_case")]
pub enum Finding {
    NextAction { action: AdviceAction },
    ClassifyState { state: WorkState },
    SummarizeEvidence { outcome: EvidenceOutcome, summary: String },
    StaleSessions { stale_sessions: Vec<SessionId> },
    DraftHandoff { draft: String },
    RankReady { ranked_tasks: Vec<TaskId> },
    LabelBlocked { label: BlockedLabel },
    RefreshMemory { track_id: TrackId, current_objective: String, blockers: Vec<String>, next_actions: Vec<String> },
}

impl Finding {
    pub fn action(&self) -> Option<AdviceAction> {
        if let Self::NextAction { action } = self { Some(*action) } else { None }
    }

    /// What the provider wrote freely, in which it may make claims, with the key of each text.
    pub fn prose(&self) -> Vec<(&'static str, &String)> {
        match self {
            Self::SummarizeEvidence { summary, .. } => vec![("summary", summary)],
            Self::DraftHandoff { draft } => vec![("draft", draft)],
            Self::RefreshMemory { current_objective, blockers, next_actions, .. } => {
                let blockers = blockers.iter().map(|said| ("blockers", said));
                let actions = next_actions.iter().map(|said| ("next_actions", said));
                std::iter::once(("current_objective", current_objective)).chain(blockers).chain(actions).collect()
            }
            Self::NextAction { .. }
            | Self::ClassifyState { .. }
            | Self::StaleSessions { .. }
            | Self::RankReady { .. }
            | Self::LabelBlocked { .. } => Vec::new(),
        }
    }
}

/// What every answer gives besides its finding.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Grounds {
    /// Who should take the action, or get the handoff.
    pub target_role: Option<Role>,
    /// From 0 to 1.
    pub confidence: f64,
    pub requires_human: bool,
    pub rationale: String,
    pub risk_flags: Vec<String>,
    pub cited_fairway_facts: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Recommendation {
    #[serde(flatten)]
    pub finding: Finding,
    pub task_id: TaskId,
    #[serde(flatten)]
    pub grounds: Grounds,
    pub provider: Option<String>,
}

/// The finding, in a few words.
impl fmt::Display for Recommendation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.finding {
            Finding::NextAction { action } => write!(f, "{action}"),
            Finding::ClassifyState { state } => write!(f, "the work is {state}"),
            Finding::SummarizeEvidence { outcome, .. } => write!(f, "evidence: {outcome}"),
            Finding::StaleSessions { stale_sessions: none } if none.is_empty() => f.write_str("no session is stale"),
            Finding::StaleSessions { stale_sessions } => write!(f, "stale: {}", text::listed(stale_sessions)),
            Finding::DraftHandoff { .. } => f.write_str("a draft handoff"),
            Finding::RankReady { ranked_tasks: none } if none.is_empty() => f.write_str("no task is ready"),
            Finding::RankReady { ranked_tasks } => write!(f, "take up {}", text::listed(ranked_tasks)),
            Finding::LabelBlocked { label } => write!(f, "blocked: {label}"),
            Finding::RefreshMemory { track_id, .. } => write!(f, "a refresh of track {track_id}"),
        }?;
        self.grounds.target_role.as_ref().map_or(Ok(()), |role| write!(f, " for {role}"))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Advice {
    pub recommendation: Recommendation,
    pub high_risk: bool,
    pub authorized_by: Option<String>,
    /// What it cites besides its own task, which must be read to tell whether it is outdated.
    pub cites: Vec<Subject>,
}
