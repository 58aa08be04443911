//! All of a task's gates together.

use fairway_model::git::{Sighting, Standing};
use fairway_model::tasks::EvidenceResult;
use fairway_model::{Domain, Error, Event, NextStep, Result, Status, TaskId, text};
use fairway_state::{Task, View};
use schemars::JsonSchema;
use serde::Serialize;

use super::evidence::{any_evidence_gate, awaits_a_rerun, check_gates};
use super::holds::hold_gates;
use super::landing::{
    ROOM_TO_MERGE, landed_gate, merge_step, merging_gates, stopped_gate, uncommitted, whereabouts_gate,
};
use super::merge_order::{is_ahead, order_gate, still_ahead};
use super::pull_request::{merge_on_the_forge, pull_request_gate};
use super::red_runs::{after_red_draft, red_gates};
use super::reviews::{any_review_gate, review_gates};
use super::stack::base_gate;
use super::{Gate, GateKind, workstream_gate, workstream_gates};
use crate::review::{Policy, policy_of, trunk_config};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct MergeReadiness {
    pub ok: bool,
    pub task_id: TaskId,
    pub issues: Vec<String>,
    pub warnings: Vec<String>,
    pub missing_review_domains: Vec<Domain>,
    pub review_policy: Policy,
    /// Those that come before the merge.
    pub gates: Vec<Gate>,
    pub git: Option<Sighting>,
    /// Once every gate is met: what is left to do.
    pub next: Option<String>,
    pub suggested_command: Option<NextStep>,
}

/// What is left to do about an unfinished task.
pub enum Closeout {
    /// By a gate that is not met. One that does not block is other work that merges first, or a merge on the forge.
    Held(Gate),
    Merge {
        trunk: String,
        step: NextStep,
    },
    Close(NextStep),
}

pub fn cancelled_dependencies<'t>(view: View<'t>, task: &'t Task) -> impl Iterator<Item = &'t TaskId> {
    task.dependencies.iter().filter(move |id| view.status_of(id).is_some_and(|status| status.is(Status::CANCELLED)))
}

fn dependency_gate(view: View<'_>, task: &Task) -> Option<Gate> {
    let unmet: Vec<_> = view.holds(task).awaited().collect();
    let step = NextStep::Why((*unmet.first()?).clone());
    let detail = format!("it depends on unfinished work: {}", text::abridged(&unmet, 10));
    Some(Gate::new(GateKind::Dependency, "dependencies", true, Err((detail, step))))
}

fn children_gate(view: View<'_>, task: &Task) -> Option<Gate> {
    let open = view.open_children(task.id());
    let step = NextStep::Why((*open.first()?).clone());
    let detail = format!("it has open children: {}", text::abridged(&open, 10));
    Some(Gate::new(GateKind::Dependency, "children", true, Err((detail, step))))
}

fn handoff_gate(view: View<'_>, task: &Task) -> Option<Gate> {
    view.config.gates.require_handoff_before_merge_ready.then(|| {
        let handed = task.facts.iter().any(|fact| matches!(fact.event, Event::Handoff(_) | Event::Handback(_)));
        let unmet = ("it has no handoff".into(), NextStep::RecordHandoff(task.id().clone()));
        let outcome = handed.then(|| "it has a handoff".into()).ok_or(unmet);
        Gate::new(GateKind::Handoff, "require_handoff_before_merge_ready", true, outcome)
    })
}

/// Those that the config switches on.
fn configured_gates(view: View<'_>, task: &Task, policy: &Policy) -> Vec<Gate> {
    let open = !view.is_finished(task);
    let mut gates = Vec::from_iter(whereabouts_gate(view, task).filter(|_| open));
    gates.extend(check_gates(view, task).filter(|gate| open || gate.ok));
    gates.extend(any_review_gate(view, task, policy).into_iter().chain(any_evidence_gate(view, task)));
    gates.extend(handoff_gate(view, task));
    gates.extend(workstream_gates(view, task).map(|gate| workstream_gate(view, task, gate, 0)));
    gates.extend(landed_gate(view, task).filter(|gate| open || gate.ok));
    gates
}

/// Every gate that applies, met or not, by the last sighting of the task's work, in the order in which to meet them.
pub fn gates_of(view: View<'_>, task: &Task) -> Vec<Gate> {
    let policy = policy_of(view, task);
    let mut gates: Vec<_> = review_gates(task, &policy).chain(configured_gates(view, task, &policy)).collect();
    let trunks = trunk_config(view, task).map(|trunks| configured_gates(view.under(&trunks), task, &policy));
    let mut stricter: Vec<_> = trunks.into_iter().flatten().filter(Gate::stops).collect();
    if !view.is_finished(task) {
        stricter.extend(
            dependency_gate(view, task).into_iter().chain(children_gate(view, task)).chain(base_gate(view, task)),
        );
        stricter.extend(red_gates(task).chain(hold_gates(task)).chain(merging_gates(view, task)));
    }
    gates.retain(|gate| !stricter.iter().any(|other| (other.kind, &other.name) == (gate.kind, &gate.name)));
    gates.extend(stricter.into_iter().chain(pull_request_gate(view, task)));
    if let Some(landed) = gates.iter_mut().find(|gate| gate.kind == GateKind::Landed && !gate.ok)
        && let Some(merge) = merge_on_the_forge(view, task)
    {
        landed.suggested_command = merge.suggested_command;
    }
    gates.sort_by_key(|gate| gate.kind);
    gates
}

/// The check that its author has yet to get green. One that failed comes first.
pub fn check_to_run(view: View<'_>, task: &Task) -> Option<NextStep> {
    if let Some(stopped) = stopped_gate(view, task) {
        return stopped.suggested_command;
    }
    let step = red_gates(task).chain(check_gates(view, task)).find(Gate::stops).and_then(|gate| gate.suggested_command);
    if step.as_ref().is_none_or(|step| step.first().is_none())
        && let Some(mending) = after_red_draft(task)
    {
        return Some(mending);
    }
    let step = step?;
    // No run counts for work that no checkout has, and `merge-ready` says how to get it back.
    if task.sighting().is_some_and(|seen| seen.standing == Some(Standing::Lost))
        && whereabouts_gate(view, task).is_some()
    {
        return Some(NextStep::MergeReady(task.id().clone()));
    }
    // A pass on uncommitted files counts as soon as they are committed.
    let has_just_passed =
        task.evidence().next_back().is_some_and(|it| it.result == EvidenceResult::Pass && it.check.is_some());
    let dirty = task.sighting().filter(|_| has_just_passed).and_then(|seen| uncommitted(view, seen.fact));
    Some(dirty.map_or(step, |(_, commit)| commit))
}

pub fn unmet_closing_gates(view: View<'_>, task: &Task) -> Vec<Gate> {
    gates_of(view, task).into_iter().filter(|gate| gate.stops() && gate.kind.guards_closing()).collect()
}

/// A task keeps its turn while it runs its checks again after a rebase.
fn may_merge(view: View<'_>, task: &Task) -> bool {
    let is_on_its_way = |gate: &Gate| gate.kind == GateKind::Landed || awaits_a_rerun(view, task, gate);
    gates_of(view, task).iter().all(|gate| !gate.stops() || is_on_its_way(gate))
}

/// Whether `rival` merges before `task`, should the two conflict.
pub fn goes_before(view: View<'_>, rival: &Task, task: &Task) -> bool {
    is_ahead(view, rival, task, may_merge)
}

/// The approved tasks that merge before this one.
pub fn tasks_ahead<'t>(view: View<'_>, task: &'t Task) -> Vec<&'t TaskId> {
    still_ahead(view, task, may_merge)
}

/// A rebase changes the content, so whatever else is unmet has to be met again after it. Git needs the files committed.
fn rebase_first<'g>(task: &Task, unmet: impl Iterator<Item = &'g Gate> + Clone) -> Option<&'g Gate> {
    let of_kind = |kind| unmet.clone().find(|gate| gate.kind == kind && gate.stops() && gate.name != ROOM_TO_MERGE);
    if task.sighting().is_some_and(|seen| seen.stopped.is_some()) {
        return of_kind(GateKind::Conflict);
    }
    let is_approved = task.rounds.values().all(|round| round.approval().is_some() || round.clock().is_none());
    let conflict = of_kind(GateKind::Conflict).filter(|_| is_approved && of_kind(GateKind::Dependency).is_none())?;
    of_kind(GateKind::Worktree).or(Some(conflict))
}

pub fn closeout(view: View<'_>, task: &Task) -> Closeout {
    let seen = task.sighting().map(|seen| seen.fact);
    let is_landed = seen.is_some_and(|seen| seen.landed_at().is_some());
    let holds =
        |gate: &Gate| gate.stops() && gate.kind != GateKind::Landed && (gate.kind.guards_closing() || !is_landed);
    let (mut unmet, others): (Vec<_>, Vec<_>) = gates_of(view, task).into_iter().partition(holds);
    if let Some(gate) = rebase_first(task, unmet.iter()) {
        return Closeout::Held(gate.clone());
    }
    unmet.sort_by_key(|gate| gate.kind == GateKind::Worktree);
    // A check that ran beside uncommitted files would not count.
    if unmet
        .first()
        .is_some_and(|gate| matches!(gate.kind, GateKind::Check | GateKind::Evidence | GateKind::Workstream))
        && let Some(dirty) = unmet.iter().chain(&others).find(|gate| gate.kind == GateKind::Worktree && gate.stops())
    {
        return Closeout::Held(dirty.clone());
    }
    match (unmet.into_iter().next(), seen.and_then(|seen| Some((seen.trunk_name(), merge_step(view, task)?)))) {
        (Some(gate), _) => Closeout::Held(gate),
        (None, Some((trunk, step))) => {
            match order_gate(view, task, &tasks_ahead(view, task)).or_else(|| merge_on_the_forge(view, task)) {
                Some(gate) => Closeout::Held(gate),
                None => Closeout::Merge { trunk: trunk.into(), step },
            }
        }
        (None, None) => {
            Closeout::Close(NextStep::SetStatus { task: task.id().clone(), status: view.config.states.closing() })
        }
    }
}

pub fn refuse_unmet_gates(view: View<'_>, task: &Task, to: &Status) -> Result<()> {
    let (id, unmet) = (task.id(), unmet_closing_gates(view, task));
    let Some(first) = unmet.first() else { return Ok(()) };
    let error =
        Error::refused(format!("{id} cannot be {to}: {}", text::joined(unmet.iter().map(|gate| &gate.detail), "; ")));
    // A merge is advised only once nothing stands in its way.
    let next = match closeout(view, task) {
        Closeout::Held(gate) => gate.suggested_command,
        Closeout::Merge { .. } | Closeout::Close(_) => first.suggested_command.clone(),
    };
    Err(error.advise("run {}", [next.unwrap_or(NextStep::Why(id.clone()))]))
}

pub fn merge_readiness(view: View<'_>, task: &Task) -> MergeReadiness {
    let (mut gates, review_policy) = (gates_of(view, task), policy_of(view, task));
    gates.retain(|gate| gate.kind != GateKind::Landed);
    let unmet = |blocking: bool| {
        gates.iter().filter(move |gate| !gate.ok && gate.blocking == blocking).map(|gate| gate.detail.clone())
    };
    let (issues, mut warnings): (Vec<_>, Vec<_>) = (unmet(true).collect(), unmet(false).collect());
    let git = task.sighting().map(|seen| seen.fact.clone());
    let may_rebase =
        |seen: &&Sighting| seen.conflicts_with.is_none() && seen.stopped.is_none() && seen.unlanded_base().is_none();
    if let Some(seen) = git.as_ref().filter(|seen| seen.behind_main).filter(may_rebase) {
        let has_checks = gates.iter().any(|gate| gate.kind == GateKind::Check);
        let checks = if has_checks { ", and the checks then run again" } else { "" };
        warnings.push(format!("{} has moved on; a rebase keeps the approvals{checks}", seen.trunk_name()));
    }
    if let unanswered @ [_, ..] = task.unanswered_comments().as_slice() {
        warnings.push(format!("these comments have no reply: {}", text::abridged(unanswered, 10)));
    }
    let unapproved = |domain: &&Domain| {
        gates.iter().any(|gate| gate.kind == GateKind::Review && !gate.ok && gate.name == domain.as_str())
    };
    let missing_review_domains = review_policy.required_domains().filter(unapproved).cloned().collect();
    let (next, suggested_command) = match (issues.is_empty() && !view.is_finished(task)).then(|| closeout(view, task)) {
        Some(Closeout::Merge { trunk, step }) => (
            Some(format!("merge it into {trunk}, then set its status to {}", view.config.states.closing())),
            Some(step),
        ),
        Some(Closeout::Close(step)) => (Some("nothing is left to merge, so close it".into()), Some(step)),
        Some(Closeout::Held(gate)) if !gate.blocking && gate.kind == GateKind::PullRequest => {
            (Some(format!("{}; you will be told when it has landed", gate.detail)), gate.suggested_command)
        }
        Some(Closeout::Held(gate)) if !gate.blocking => (
            Some(format!("{}; you will be told when to rebase or merge this one", gate.detail)),
            gate.suggested_command,
        ),
        Some(Closeout::Held(_)) | None => {
            let first = rebase_first(task, gates.iter()).or_else(|| gates.iter().find(|gate| gate.stops()));
            (None, first.and_then(|gate| gate.suggested_command.clone()))
        }
    };
    let (ok, task_id) = (issues.is_empty(), task.id().clone());
    MergeReadiness {
        ok,
        task_id,
        issues,
        warnings,
        missing_review_domains,
        review_policy,
        gates,
        git,
        next,
        suggested_command,
    }
}
