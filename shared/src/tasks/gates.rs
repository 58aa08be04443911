//! What a task needs before it merges or closes. Every route to closing asks here.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Evidence, EvidenceResult, Task};
use crate::config::{Enforcement, WorkstreamGate};
use crate::git::{Revision, Sighting};
use crate::review::{Policy, Review};
use crate::{Domain, Error, Event, Recorded, Result, Status, TaskId, View, Writer, text};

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
    pub suggested_command: Option<String>,
}

impl Gate {
    pub fn stops(&self) -> bool {
        self.blocking && !self.ok
    }

    fn new(kind: GateKind, name: impl ToString, blocking: bool, outcome: Result<String, (String, String)>) -> Self {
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

impl WorkstreamGate {
    /// The flags of `check` and `record evidence` that make evidence count for it.
    pub(crate) fn evidence_flags(&self) -> String {
        let kind = self.evidence_type.as_ref().and_then(|kind| shlex::try_quote(kind).ok());
        let mut flags = kind.map(|kind| format!(" --artifact-type {kind}")).unwrap_or_default();
        flags.extend(self.artifact_required.then_some(" --artifact PATH"));
        flags.extend(self.owner_signoff_required.then_some(" --notes signoff"));
        flags
    }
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

impl View<'_> {
    /// Every gate that applies, met or not, by the last sighting of the task's branch.
    pub fn gates(&self, task: &Task) -> Vec<Gate> {
        let (id, policy, configured) = (task.id(), self.policy(task), &self.config.gates);
        let route = format!("fairway route review {id}");
        let mut gates = Vec::new();
        for domain in policy.required_domains() {
            let outcome = match task.rounds.get(domain).and_then(|round| round.verdict.as_ref()) {
                Some(review) if review.approves() => match still_covers(task, review) {
                    Ok(()) => Ok(format!("{domain} approved")),
                    Err(moved) => Err((moved, route.clone())),
                },
                Some(review) => Err((format!("{domain} {}", review.verdict.as_deed()), route.clone())),
                None => Err((format!("{domain} has not approved"), format!("fairway review-waits list --task {id}"))),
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
            let unmet = (lack.into(), format!("fairway check {id} -- COMMAND"));
            let outcome = passed.then(|| "it has passing evidence".into()).ok_or(unmet);
            gates.push(Gate::new(GateKind::Evidence, "require_evidence_before_done", true, outcome));
        }
        if configured.require_handoff_before_merge_ready {
            let handed = task.facts.iter().any(|fact| matches!(fact.event, Event::Handoff(_) | Event::Handback(_)));
            let unmet = ("it has no handoff".into(), format!("fairway record handoff {id} --to ROLE --payload TEXT"));
            let outcome = handed.then(|| "it has a handoff".into()).ok_or(unmet);
            gates.push(Gate::new(GateKind::Handoff, "require_handoff_before_merge_ready", true, outcome));
        }
        gates.extend(self.workstream_gates(task).map(|gate| self.workstream_gate(task, gate, 0)));
        let seen = task.sighting().map(|seen| seen.fact).filter(|_| !self.is_finished(task));
        if let Some(seen) = seen.filter(|seen| !seen.uncommitted_paths.is_empty()) {
            let detail = format!("uncommitted files: {}", text::abridged(&seen.uncommitted_paths, 5));
            gates.push(Gate::new(GateKind::Worktree, "clean_worktree", true, Err((detail, "git status".into()))));
        }
        if let Some(base) = seen.and_then(|seen| seen.conflicts_with.as_ref()) {
            let unmet = (
                format!("it conflicts with {base}"),
                format!("git rebase {}", shlex::try_quote(base).unwrap_or_default()),
            );
            gates.push(Gate::new(GateKind::Conflict, "no_conflict", true, Err(unmet)));
        }
        gates
    }

    pub(crate) fn workstream_gates(&self, task: &Task) -> impl Iterator<Item = &WorkstreamGate> {
        let applies =
            move |kinds: &[String]| kinds.is_empty() || kinds.iter().any(|kind| kind.eq_ignore_ascii_case(&task.kind));
        let profiles = self.config.workstream_profiles.iter().filter(move |profile| applies(&profile.task_kinds));
        profiles.flat_map(|profile| &profile.gates).filter(move |gate| applies(&gate.task_kinds))
    }

    /// Judges `gate` by the evidence recorded after fact `after`.
    pub(crate) fn workstream_gate(&self, task: &Task, gate: &WorkstreamGate, after: crate::Seq) -> Gate {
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
                    .and_then(|life| crate::config::after(evidence.created_at, life))
                    .is_none_or(|end| self.now < end)
        };
        let (found, needed) = (task.standing_evidence().filter(counts).count(), gate.required_evidence_count.max(1));
        let detail = format!("gate {} has {found} of the {needed} pieces of evidence that it needs", gate.name);
        let command = format!(
            "fairway record evidence {} --command-text COMMAND --result pass{}",
            task.id(),
            gate.evidence_flags()
        );
        let outcome = if found >= needed { Ok(detail) } else { Err((detail, command)) };
        Gate::new(GateKind::Workstream, &gate.name, gate.mode == Enforcement::Blocking, outcome)
    }

    pub fn unmet_closing_gates(&self, task: &Task) -> Vec<Gate> {
        self.gates(task).into_iter().filter(|gate| gate.stops() && gate.kind.guards_closing()).collect()
    }

    pub(super) fn refuse_unmet_gates(&self, task: &Task, to: &Status) -> Result<()> {
        let (id, unmet) = (task.id(), self.unmet_closing_gates(task));
        let Some(next) = unmet.iter().find_map(|gate| gate.suggested_command.as_ref()) else { return Ok(()) };
        Err(Error::refused(format!(
            "{id} cannot be {to}: {}",
            text::joined(unmet.iter().map(|gate| &gate.detail), "; ")
        ))
        .hint(format!("run `{next}`, or override with `fairway set-status {id} {to} --force --reason WHY`")))
    }

    pub fn merge_readiness(&self, task: &Task) -> MergeReadiness {
        let (gates, review_policy) = (self.gates(task), self.policy(task));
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
}

impl Writer {
    /// Looks at the task's branch, records what it saw if that is new, and judges the gates by it.
    pub fn merge_ready(&mut self, id: &TaskId, revision: &Revision) -> Result<MergeReadiness> {
        let sighting = self.look_at_git(id, revision, false)?;
        self.write(|tx| {
            tx.record_sighting_if_open(id, &sighting)?;
            let view = tx.view();
            Ok(view.merge_readiness(view.task(id)?))
        })
    }
}
