//! Tools that record facts. None can override a gate: `--force` is left to the command line.

use fairway_commands::live::record_phase;
use fairway_commands::review::{record_notification, route_review};
use fairway_commands::tasks::{
    ClaimRequest, StatusRequest, claim_task, merge_ready, record_checkpoint, record_evidence, record_handoff,
    set_statuses,
};
use fairway_model::git::Revision;
use fairway_model::live::{Phase, WindowPhase};
use fairway_model::review::{Notification, NotificationState};
use fairway_model::tasks::{Checkpoint, CheckpointState, Evidence, EvidenceResult};
use fairway_model::{Domain, Error, NextStep, Result, Role, Seq, TaskId, vocabulary};
use fairway_rules::review::RouteRequest;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::answer::{compact, next_step, only, step_on, warnings};
use super::reading::asked_row;
use super::tool::{Call, Tool};

/// Take a task and start it. Only one claimant wins.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Claim {
    /// Default: the best ready task for your role
    id: Option<TaskId>,
    /// Default: yours
    role: Option<Role>,
    branch: Option<String>,
    /// Only for a claim that was abandoned
    #[serde(default)]
    take_over: bool,
    /// With it, the coordinator takes over any claim
    reason: Option<String>,
}

impl Tool for Claim {
    const NAME: &str = "claim";

    fn run(self, call: &mut Call) -> Result<Value> {
        let Self { id, branch, take_over, .. } = self;
        let only_if_abandoned = self.reason.is_none() || !call.client.coordinates(self.role.as_ref())?;
        let reason = take_over.then(|| self.reason.unwrap_or("abandoned".into()));
        let request = ClaimRequest { id, branch, take_over, only_if_abandoned, reason, within: None };
        let (task, step) = claim_task(&mut call.client.writer_as(self.role)?, request)?;
        let mut answer = json!(task);
        answer["next_step"] = next_step(&step);
        Ok(compact(&answer))
    }
}

vocabulary! {
    pub enum FactKind("kind") {
        Evidence = "evidence",
        Checkpoint = "checkpoint",
        Handoff = "handoff",
        Notification = "notification",
        Phase = "phase",
    }
}

/// Record a fact on a task: evidence (a command that you ran), a checkpoint (progress), a handoff to a role, a
/// notification (a message that you sent yourself), or a live window's phase.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Record {
    id: TaskId,
    kind: FactKind,
    /// The command, summary, message or reason
    text: Option<String>,
    /// evidence: pass|fail|partial|skipped|blocked. checkpoint: active|awaiting_input|parked|done. notification: sent|delivered|acknowledged|failed. phase: its name
    state: Option<String>,
    /// handoff: the role. notification: the review domain
    to: Option<String>,
    /// A file that shows it
    artifact: Option<String>,
    artifact_type: Option<String>,
    notes: Option<String>,
    handback: Option<Seq>,
}

impl Tool for Record {
    const NAME: &str = "record";

    fn run(self, call: &mut Call) -> Result<Value> {
        let Self { id, kind, text, state, to, artifact: artifact_path, artifact_type, notes, handback } = self;
        let needs = |name: &str| Error::usage(format!("kind {kind} needs `{name}`"));
        let takes: &[_] = match kind {
            FactKind::Evidence => &["state", "artifact", "artifact_type", "notes"],
            FactKind::Checkpoint | FactKind::Phase => &["state", "artifact"],
            FactKind::Handoff => &["to"],
            FactKind::Notification => &["state", "to", "handback"],
        };
        let given = [
            ("state", state.is_some()),
            ("to", to.is_some()),
            ("artifact", artifact_path.is_some()),
            ("artifact_type", artifact_type.is_some()),
            ("notes", notes.is_some()),
            ("handback", handback.is_some()),
        ];
        if let Some((name, _)) = given.iter().find(|(name, is_given)| *is_given && !takes.contains(name)) {
            return Err(Error::usage(format!("kind {kind} takes no `{name}`")).hint("put it in `text`"));
        }
        let (mut writer, text) = (call.client.writer()?, || text.clone().ok_or_else(|| needs("text")));
        let seq = match kind {
            FactKind::Evidence => {
                let result: EvidenceResult = state.ok_or_else(|| needs("state"))?.parse()?;
                record_evidence(
                    &mut writer,
                    &id,
                    Evidence { artifact_path, artifact_type, notes, ..Evidence::new(text()?, result) },
                )?
                .id
            }
            FactKind::Checkpoint => {
                let state = state.map_or(Ok(CheckpointState::Active), |state| state.parse())?;
                let checkpoint =
                    Checkpoint { state, summary: text()?, owner: None, target_close_by: None, artifact_path };
                record_checkpoint(&mut writer, &id, checkpoint)?.id
            }
            FactKind::Handoff => record_handoff(&mut writer, &id, to.ok_or_else(|| needs("to"))?.parse()?, text()?)?.id,
            FactKind::Notification => {
                let state: NotificationState = state.ok_or_else(|| needs("state"))?.parse()?;
                let notification = Notification::new(to.ok_or_else(|| needs("to"))?.parse()?, state);
                record_notification(
                    &mut writer,
                    &id,
                    Notification { reason: Some(text()?), handoff_id: handback, ..notification },
                )?
                .id
            }
            FactKind::Phase => {
                let phase = state.ok_or_else(|| needs("state"))?.parse()?;
                if phase == Phase::ExecutionAuthorized {
                    let ask = NextStep::RecordPhase { task: id, phase };
                    return Err(Error::refused("only a person authorises a live run").advise("ask with {}", [ask]));
                }
                let step = WindowPhase { next_action: text().ok(), artifact_path, ..WindowPhase::new(phase) };
                record_phase(&mut writer, &id, step)?.window.fact.seq
            }
        };
        Ok(json!({ "task_id": id, "recorded": kind, "id": seq }))
    }
}

/// Ask for a task's required reviews, at its branch's commit. Commit first, and route again after changes. Then wait.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RouteReview {
    id: TaskId,
    /// A role to ask too, or to hand `domain` to
    reviewer: Option<Role>,
    domain: Option<Domain>,
    /// Yours, if you work in a worktree
    branch: Option<String>,
    commit: Option<String>,
    /// A note to the reviewers
    reason: Option<String>,
}

impl Tool for RouteReview {
    const NAME: &str = "route_review";

    fn run(self, call: &mut Call) -> Result<Value> {
        let Self { id, reviewer, domain, branch, commit, reason } = self;
        let request = RouteRequest {
            reviewer,
            domain,
            paths: Vec::new(),
            revision: Revision { commit, branch, base: None },
            reason,
        };
        let routed = route_review(&mut call.client.writer()?, &id, &request)?;
        let mut answer = only(&routed, &["task_id", "status", "branch", "commit_sha"]);
        answer["warnings"] = warnings(&routed.warnings);
        answer["next_step"] = next_step(&routed.next_step);
        answer["review_waits"] = routed.review_waits.iter().map(asked_row).collect();
        Ok(compact(&answer))
    }
}

/// Check a task's branch against its gates. Merge only when ok is true, then close it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MergeReady {
    id: TaskId,
}

impl Tool for MergeReady {
    const NAME: &str = "merge_ready";

    fn run(self, call: &mut Call) -> Result<Value> {
        let readiness = merge_ready(&mut call.client.writer()?, &self.id, &Revision::default())?;
        let mut answer = only(&readiness, &["ok", "task_id", "next"]);
        answer["next_step"] = step_on(&self.id, &readiness.suggested_command);
        (answer["issues"], answer["warnings"]) = (warnings(&readiness.issues), warnings(&readiness.warnings));
        Ok(compact(&answer))
    }
}

/// Move a task, such as to blocked or done. Done needs it reviewed, checked and merged.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetStatus {
    /// One, or several with commas
    #[serde(deserialize_with = "fairway_model::text::lenient::list")]
    #[schemars(with = "String")]
    id: Vec<TaskId>,
    status: String,
    reason: Option<String>,
    branch: Option<String>,
    commit: Option<String>,
    /// For a finished task
    #[serde(default)]
    reopen: bool,
}

impl Tool for SetStatus {
    const NAME: &str = "set_status";

    fn run(self, call: &mut Call) -> Result<Value> {
        let Self { id, status, reason, branch, commit, reopen } = self;
        let revision = Revision { commit, branch, base: None };
        let request = StatusRequest { status, reason, revision, reopen, force: false };
        let changes = set_statuses(&mut call.client.writer()?, &crate::input::distinct(id), &request)?;
        let row = |change| only(change, &["id", "status", "commit_sha", "warnings"]);
        Ok(compact(&match changes.as_slice() {
            [change] => row(change),
            several => json!({ "moved": several.iter().map(row).collect::<Vec<_>>() }),
        }))
    }
}
