//! What a task needs before it merges or closes. Every route to closing asks here.

use fairway_model::config::{Enforcement, WorkstreamGate};
use fairway_model::git::Sighting;
use fairway_model::review::Review;
use fairway_model::tasks::{Evidence, EvidenceResult};
use fairway_model::{Domain, Error, Event, NextStep, Recorded, Result, Seq, Status, TaskId, config, text, vocabulary};
use fairway_state::{Task, View};
use schemars::JsonSchema;
use serde::Serialize;

use crate::review::{Policy, policy_of};

vocabulary! {
    pub enum GateKind("gate") {
        Review = "review",
        Evidence = "evidence",
        Handoff = "handoff",
        Workstream = "workstream",
        /// Uncommitted files.
        Worktree = "worktree",
        /// A conflict with the main branch.
        Conflict = "conflict",
    }
}

impl GateKind {
    /// The others stop a merge, and not the closing of work that is merged.
    fn guards_closing(self) -> bool {
        match self {
            Self::Review | Self::Evidence | Self::Handoff | Self::Workstream => true,
            Self::Worktree | Self::Conflict => false,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Gate {
    pub kind: GateKind,
    pub name: String,
    pub ok: bool,
    pub blocking: bool,
    pub detail: String,
    pub suggested_command: Option<NextStep>,
}

impl Gate {
    pub fn stops(&self) -> bool {
        self.blocking && !self.ok
    }

    pub fn new(
        kind: GateKind,
        name: impl ToString,
        blocking: bool,
        outcome: Result<String, (String, NextStep)>,
    ) -> Self {
        let (ok, detail, suggested_command) = match outcome {
            Ok(detail) => (true, detail, None),
            Err((detail, command)) => (false, detail, Some(command)),
        };
        Self { kind, name: name.to_string(), ok, blocking, detail, suggested_command }
    }
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct MergeReadiness {
    pub ok: bool,
    pub task_id: TaskId,
    pub issues: Vec<String>,
    pub warnings: Vec<String>,
    pub missing_review_domains: Vec<Domain>,
    pub review_policy: Policy,
    pub gates: Vec<Gate>,
    pub git: Option<Sighting>,
}

/// `Err` names both commits when the task's commit is not what `approval` approved.
fn still_covers(task: &Task, approval: &Review) -> Result<(), String> {
    let Some((approved, sighting)) = approval.content.as_ref().zip(task.sighting()) else { return Ok(()) };
    match &sighting.content {
        Some(now) if !now.same_as(approved) && !sighting.contains.contains(&approved.commit) => {
            Err(format!("{} approved commit {}, but the task is at {}", approval.domain, approved.commit, now.commit))
        }
        _ => Ok(()),
    }
}

/// Every gate that applies, met or not, by the last sighting of the task's branch.
pub fn gates_of(view: View<'_>, task: &Task) -> Vec<Gate> {
    let (id, policy, configured) = (task.id(), policy_of(view, task), &view.config.gates);
    let route = NextStep::RouteReview(id.clone());
    let mut gates = Vec::new();
    for domain in policy.required_domains() {
        let outcome = match task.rounds.get(domain).and_then(|round| round.verdict.as_ref()) {
            Some(review) if review.approves() => match still_covers(task, review) {
                Ok(()) => Ok(format!("{domain} approved")),
                Err(moved) => Err((moved, route.clone())),
            },
            Some(review) => Err((format!("{domain} {}", review.verdict.as_deed()), route.clone())),
            None => Err((format!("{domain} has not approved"), NextStep::ListReviewWaits(id.clone()))),
        };
        gates.push(Gate::new(GateKind::Review, domain, policy.blocks(), outcome));
    }
    if configured.require_review_before_done {
        let mut approvals =
            task.rounds.values().filter_map(|round| round.approval()).map(|review| still_covers(task, review));
        let outcome = match approvals.clone().any(|covers| covers.is_ok()) || policy.inherits() {
            true => Ok("it has an approval".into()),
            false => Err((approvals.find_map(Result::err).unwrap_or("it has no approval".into()), route.clone())),
        };
        gates.push(Gate::new(GateKind::Review, "require_review_before_done", true, outcome));
    }
    if configured.require_evidence_before_done {
        let is_pass = |evidence: Recorded<&Evidence>| evidence.result == EvidenceResult::Pass;
        let passed = task.standing_evidence().any(is_pass);
        let lack = if task.evidence().any(is_pass) {
            "what passed has failed since"
        } else {
            "it has no evidence with result pass"
        };
        let unmet = (lack.into(), NextStep::Check { task: id.clone(), flags: String::new() });
        let outcome = passed.then(|| "it has passing evidence".into()).ok_or(unmet);
        gates.push(Gate::new(GateKind::Evidence, "require_evidence_before_done", true, outcome));
    }
    if configured.require_handoff_before_merge_ready {
        let handed = task.facts.iter().any(|fact| matches!(fact.event, Event::Handoff(_) | Event::Handback(_)));
        let unmet = ("it has no handoff".into(), NextStep::RecordHandoff(id.clone()));
        let outcome = handed.then(|| "it has a handoff".into()).ok_or(unmet);
        gates.push(Gate::new(GateKind::Handoff, "require_handoff_before_merge_ready", true, outcome));
    }
    gates.extend(workstream_gates(view, task).map(|gate| workstream_gate(view, task, gate, 0)));
    let seen = task.sighting().map(|seen| seen.fact).filter(|_| !view.is_finished(task));
    if let Some(seen) = seen.filter(|seen| !seen.uncommitted_paths.is_empty()) {
        let detail = format!("uncommitted files: {}", text::abridged(&seen.uncommitted_paths, 5));
        gates.push(Gate::new(GateKind::Worktree, "clean_worktree", true, Err((detail, NextStep::GitStatus))));
    }
    if let Some(base) = seen.and_then(|seen| seen.conflicts_with.as_ref()) {
        let unmet = (format!("it conflicts with {base}"), NextStep::Rebase { onto: base.clone() });
        gates.push(Gate::new(GateKind::Conflict, "no_conflict", true, Err(unmet)));
    }
    gates
}

pub(crate) fn workstream_gates<'a>(view: View<'a>, task: &Task) -> impl Iterator<Item = &'a WorkstreamGate> {
    let applies =
        move |kinds: &[String]| kinds.is_empty() || kinds.iter().any(|kind| kind.eq_ignore_ascii_case(&task.kind));
    let profiles = view.config.workstream_profiles.iter().filter(move |profile| applies(&profile.task_kinds));
    profiles.flat_map(|profile| &profile.gates).filter(move |gate| applies(&gate.task_kinds))
}

/// Judges `gate` by the evidence recorded after fact `after`.
pub(crate) fn workstream_gate(view: View<'_>, task: &Task, gate: &WorkstreamGate, after: Seq) -> Gate {
    let counts = |evidence: &Recorded<&Evidence>| {
        let accepted =
            if gate.accepted_results.is_empty() { &[EvidenceResult::Pass][..] } else { &gate.accepted_results };
        let signed = |notes: &String| notes.to_lowercase().replace('-', "").contains("signoff");
        evidence.id > after
            && accepted.contains(&evidence.result)
            && (gate.evidence_type.is_none() || gate.evidence_type == evidence.artifact_type)
            && (!gate.artifact_required || evidence.has_artifact())
            && (!gate.owner_signoff_required || evidence.notes.as_ref().is_some_and(signed))
            && gate
                .expires_after
                .and_then(|life| config::after(evidence.created_at, life))
                .is_none_or(|end| view.now < end)
    };
    let (found, needed) = (task.standing_evidence().filter(counts).count(), gate.required_evidence_count.max(1));
    let detail = format!("gate {} has {found} of the {needed} pieces of evidence that it needs", gate.name);
    let command = NextStep::RecordEvidence { task: task.id().clone(), flags: gate.evidence_flags() };
    let outcome = if found >= needed { Ok(detail) } else { Err((detail, command)) };
    Gate::new(GateKind::Workstream, &gate.name, gate.mode == Enforcement::Blocking, outcome)
}

pub fn unmet_closing_gates(view: View<'_>, task: &Task) -> Vec<Gate> {
    gates_of(view, task).into_iter().filter(|gate| gate.stops() && gate.kind.guards_closing()).collect()
}

pub fn refuse_unmet_gates(view: View<'_>, task: &Task, to: &Status) -> Result<()> {
    let (id, unmet) = (task.id(), unmet_closing_gates(view, task));
    let Some(next) = unmet.iter().find_map(|gate| gate.suggested_command.as_ref()) else { return Ok(()) };
    Err(Error::refused(format!("{id} cannot be {to}: {}", text::joined(unmet.iter().map(|gate| &gate.detail), "; ")))
        .hint(format!("run `{next}`, or override with `fairway set-status {id} {to} --force --reason WHY`")))
}

pub fn merge_readiness(view: View<'_>, task: &Task) -> MergeReadiness {
    let (gates, review_policy) = (gates_of(view, task), policy_of(view, task));
    let unmet = |blocking: bool| {
        gates.iter().filter(move |gate| !gate.ok && gate.blocking == blocking).map(|gate| gate.detail.clone())
    };
    let (issues, mut warnings): (Vec<_>, Vec<_>) = (unmet(true).collect(), unmet(false).collect());
    let git = task.sighting().map(|seen| seen.fact.clone());
    if git.as_ref().is_some_and(|seen| seen.behind_main && seen.conflicts_with.is_none()) {
        warnings.push("the main branch has moved on; a rebase keeps the approvals".into());
    }
    let unapproved = |domain: &&Domain| {
        gates.iter().any(|gate| gate.kind == GateKind::Review && !gate.ok && gate.name == domain.as_str())
    };
    let missing_review_domains = review_policy.required_domains().filter(unapproved).cloned().collect();
    let task_id = task.id().clone();
    MergeReadiness {
        ok: issues.is_empty(),
        task_id,
        issues,
        warnings,
        missing_review_domains,
        review_policy,
        gates,
        git,
    }
}
