//! A task, and what was recorded about it.

use fairway_model::review::Verdict;
use fairway_model::tasks::{CheckpointState, Evidence, EvidenceResult, TaskRecord};
use fairway_model::{Domain, Fact, NextStep, Recorded, Role, Seq, Status, TaskId, Time, TrackId};
use fairway_rules::explain::TaskDetail;
use fairway_rules::gates::{Gate, GateKind};
use schemars::JsonSchema;
use serde::Serialize;

use super::wait::WaitRow;
use super::{ReviewWaitRow, SessionRow, Shown, ThreadRow};
use crate::access::Lens;

#[derive(Serialize, JsonSchema)]
pub struct TaskRow {
    pub id: TaskId,
    pub title: String,
    pub role: Role,
    pub kind: String,
    pub parent_id: Option<TaskId>,
    pub priority: Option<i64>,
    pub notes: Option<String>,
    pub acceptance_checks: Vec<String>,
    pub dependencies: Vec<TaskId>,
    pub profile: Option<String>,
    pub review_domains: Vec<Domain>,
    pub tags: Vec<String>,
    pub risk_level: Option<String>,
    pub status: Status,
    pub owner: Role,
    pub claimed_at: Option<Time>,
    pub commit_sha: Option<String>,
    pub created_at: Time,
    pub updated_at: Time,
    pub completed_at: Option<Time>,
    #[serde(skip)]
    pub claimant: Option<String>,
    /// Branches are often named after an account.
    #[serde(skip)]
    pub branch: Option<String>,
}

impl Shown for TaskRecord {
    type Row = TaskRow;

    fn row(&self, lens: Lens<'_>) -> TaskRow {
        TaskRow {
            id: self.id.clone(),
            title: lens.typed(&self.title),
            role: self.role.clone(),
            kind: self.kind.clone(),
            parent_id: self.parent_id.clone().filter(|id| lens.sees(id)),
            priority: self.priority,
            notes: self.notes.as_deref().map(|notes| lens.typed(notes)),
            acceptance_checks: self.acceptance_checks.iter().map(|check| lens.typed(check)).collect(),
            dependencies: seen(lens, &self.dependencies),
            profile: self.profile.clone(),
            review_domains: self.review_domains.clone(),
            tags: self.tags.iter().map(|tag| lens.typed(tag)).collect(),
            risk_level: self.risk_level.clone(),
            status: self.status.clone(),
            owner: self.owner.clone(),
            claimed_at: self.claimed_at,
            commit_sha: self.commit_sha.clone(),
            created_at: self.created_at,
            updated_at: self.updated_at,
            completed_at: self.completed_at,
            claimant: lens.inside(&self.claimant).map(|claimant| claimant.to_string()),
            branch: lens.inside(&self.branch),
        }
    }
}

/// What stops a task can name others, and quote commands.
impl Shown for fairway_queries::ListedTask {
    type Row = TaskRow;

    fn row(&self, lens: Lens<'_>) -> TaskRow {
        self.task.row(lens)
    }
}

fn seen(lens: Lens<'_>, ids: &[TaskId]) -> Vec<TaskId> {
    ids.iter().filter(|id| lens.sees(id)).cloned().collect()
}

#[derive(Serialize, JsonSchema)]
pub struct GateRow {
    pub kind: GateKind,
    pub ok: bool,
    pub blocking: bool,
    pub detail: String,
    #[serde(skip)]
    pub suggested_command: Option<NextStep>,
}

impl Shown for Gate {
    type Row = GateRow;

    fn row(&self, lens: Lens<'_>) -> GateRow {
        let (detail, suggested_command) = (lens.gate_detail(self), lens.inside(&self.suggested_command));
        GateRow { kind: self.kind, ok: self.ok, blocking: self.blocking, detail, suggested_command }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct EvidenceRow {
    pub id: Seq,
    pub created_at: Time,
    pub result: EvidenceResult,
    pub artifact_type: Option<String>,
    pub duration_seconds: Option<f64>,
    pub commit_sha: Option<String>,
    #[serde(skip)]
    pub command_text: Option<String>,
    #[serde(skip)]
    pub artifact_path: Option<String>,
    /// They hold a command's output.
    #[serde(skip)]
    pub notes: Option<String>,
}

impl Shown for Recorded<Evidence> {
    type Row = EvidenceRow;

    fn row(&self, lens: Lens<'_>) -> EvidenceRow {
        EvidenceRow {
            id: self.id,
            created_at: self.created_at,
            result: self.result,
            artifact_type: self.artifact_type.clone(),
            duration_seconds: self.duration_seconds,
            commit_sha: self.commit_sha.clone(),
            command_text: lens.inside(&Some(self.command_text.clone())),
            artifact_path: lens.inside(&self.artifact_path),
            notes: lens.inside(&self.notes),
        }
    }
}

/// A line of a timeline.
pub struct FactRow {
    pub seq: Seq,
    pub at: Time,
    pub summary: String,
    pub recorder: String,
}

impl FactRow {
    pub fn of(task: &fairway_state::Task, fact: &Fact, lens: Lens<'_>) -> Self {
        let actor = || lens.inside(&Some(fact.actor.to_string()));
        Self {
            seq: fact.seq,
            at: fact.at,
            summary: match lens.is_local().then(|| task.summary_of(fact)) {
                Some(cut) if cut.ends_with('…') && cut == fact.summary() => fact.in_full(),
                Some(whole) => whole,
                None => lens.deed(&fact.event),
            },
            recorder: fact.role.as_ref().map(ToString::to_string).or_else(actor).unwrap_or_default(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct TaskDetailRow {
    task: TaskRow,
    tracks: Vec<TrackId>,
    unmet_dependencies: Vec<TaskId>,
    missing_review_domains: Vec<Domain>,
    review_waits: Vec<ReviewWaitRow>,
    waits: Vec<WaitRow>,
    gates: Vec<GateRow>,
    transitions: Vec<TransitionRow>,
    evidence: Vec<EvidenceRow>,
    reviews: Vec<ReviewRow>,
    comments: Vec<ThreadRow>,
    checkpoints: Vec<CheckpointRow>,
    sessions: Vec<SessionRow>,
}

#[derive(Serialize, JsonSchema)]
struct TransitionRow {
    id: Seq,
    created_at: Time,
    from_status: Status,
    to_status: Status,
}

#[derive(Serialize, JsonSchema)]
struct ReviewRow {
    id: Seq,
    created_at: Time,
    domain: Domain,
    verdict: Verdict,
    reason: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct CheckpointRow {
    id: Seq,
    created_at: Time,
    state: CheckpointState,
    summary: String,
}

impl Shown for TaskDetail {
    type Row = TaskDetailRow;

    fn row(&self, lens: Lens<'_>) -> TaskDetailRow {
        let transitions = self.transitions.iter().map(|change| TransitionRow {
            id: change.id,
            created_at: change.created_at,
            from_status: change.from_status.clone(),
            to_status: change.to_status.clone(),
        });
        let reviews = self.reviews.iter().map(|review| ReviewRow {
            id: review.id,
            created_at: review.created_at,
            domain: review.domain.clone(),
            verdict: review.verdict,
            reason: review.reason.as_deref().map(|reason| lens.typed(reason)),
        });
        let checkpoints = self.checkpoints.iter().map(|checkpoint| CheckpointRow {
            id: checkpoint.id,
            created_at: checkpoint.created_at,
            state: checkpoint.state,
            summary: lens.typed(&checkpoint.summary),
        });
        let task = lens.view.find_task(&self.task.id);
        TaskDetailRow {
            task: self.task.row(lens),
            tracks: self.tracks.iter().filter(|id| lens.sees_track(id)).cloned().collect(),
            unmet_dependencies: seen(lens, &self.unmet_dependencies),
            missing_review_domains: self.missing_review_domains.clone(),
            review_waits: self.review_waits.iter().map(|wait| wait.row(lens)).collect(),
            waits: self.waits.iter().map(|wait| wait.row(lens)).collect(),
            gates: self.gates.iter().map(|gate| gate.row(lens)).collect(),
            transitions: transitions.collect(),
            evidence: self.evidence.iter().map(|evidence| evidence.row(lens)).collect(),
            reviews: reviews.collect(),
            comments: self.comments.iter().map(|row| ThreadRow::of(row, task, lens)).collect(),
            checkpoints: checkpoints.collect(),
            sessions: self.sessions.iter().map(|session| session.row(lens)).collect(),
        }
    }
}
