//! Whether live execution is authorised. It is derived from facts each time, so it can lapse with nobody acting.

use fairway_model::live::{Phase, WindowPhase};
use fairway_model::{NextStep, Recorded, Seq, Status, TaskId, Time, facts_of, text, vocabulary};
use fairway_state::{Task, View};

use super::budget::is_reviewed;
use super::retry_budget;
use crate::gates::{Gate, merge_readiness, workstream_gate, workstream_gates};
use crate::review::policy_of;

vocabulary! {
    pub enum AuthorizationState("authorization state") {
        /// Something must happen before anyone can authorise.
        NotReady = "not_ready",
        AwaitingAuthorization = "awaiting_authorization",
        Authorized = "authorized",
        /// It was given, and has expired or lost what it rested on.
        Lapsed = "lapsed",
        /// The run is over, or the window is closed.
        Ended = "ended",
    }
}

/// One thing that stands in the way of a phase.
pub(crate) struct Hold {
    pub reason: String,
    pub command: NextStep,
}

/// The authorisation that the current phase rests on.
pub fn authorization_of(task: &Task) -> Option<Recorded<&WindowPhase>> {
    let mut executing = facts_of!(task, WindowPhase).rev().take_while(|step| step.phase.executes());
    executing.find(|step| step.phase == Phase::ExecutionAuthorized)
}

/// The fact that ended the run before this attempt. Earlier evidence says nothing about this one.
fn previous_run_ended(task: &Task) -> Seq {
    let steps: Vec<_> = facts_of!(task, WindowPhase).collect();
    let start = steps.iter().rposition(|step| step.phase == Phase::PacketReady).map_or(0, |index| index + 1);
    steps[..start].windows(2).rfind(|pair| pair[0].phase == Phase::OperatorRunning).map_or(0, |pair| pair[1].id)
}

pub fn phase_deadline(view: View<'_>, step: &Recorded<&WindowPhase>) -> Option<Time> {
    step.target_close_by.or_else(|| view.config.response_due(step.created_at))
}

fn review_command(view: View<'_>, id: &TaskId) -> NextStep {
    match view.task(id) {
        Ok(task) if view.is_finished(task) => NextStep::ReviewFinished(id.clone()),
        Ok(task) if policy_of(view, task).requirements.is_empty() => {
            NextStep::ChooseReviewer { task: id.clone(), domain: None }
        }
        _ => NextStep::RouteReview(id.clone()),
    }
}

/// The evidence gates that the config puts before `phase`, as far as this attempt has not met them.
pub(crate) fn gate_holds(view: View<'_>, task: &Task, phase: Phase) -> Vec<Hold> {
    let gates = workstream_gates(view, task).filter(|gate| gate.before_phase == Some(phase));
    let holds = gates.filter_map(|gate| {
        let judged = Some(workstream_gate(view, task, gate, previous_run_ended(task))).filter(Gate::stops)?;
        let command = NextStep::Check { task: task.id().clone(), needs: gate.evidence_needs() };
        Some(Hold { reason: judged.detail, command })
    });
    holds.collect()
}

/// What keeps anyone from authorising execution now.
pub(crate) fn execution_holds(view: View<'_>, task: &Task) -> Vec<Hold> {
    let id = task.id();
    let mut holds = Vec::new();
    if let Some(budget) = retry_budget(view, task).filter(|budget| budget.exhausted) {
        holds.push(Hold { reason: budget.summary(), command: budget.reset_command() });
    }
    for causal in task.causal_tasks().filter(|causal| !is_reviewed(view, causal)) {
        let is_reset = task.reset_task() == Some(causal);
        if is_reset || !view.status_of(causal).is_some_and(|status| status.is(Status::CANCELLED)) {
            let kind = if is_reset { "causal reset" } else { "follow-up" };
            let reason = format!("its {kind} {causal} has not been reviewed");
            holds.push(Hold { reason, command: review_command(view, causal) });
        }
    }
    let missing = merge_readiness(view, task).missing_review_domains;
    if !missing.is_empty() {
        let reason = format!("it has no standing approval from {}", text::listed(&missing));
        holds.push(Hold { reason, command: NextStep::RouteReview(id.clone()) });
    }
    holds.extend(gate_holds(view, task, Phase::ExecutionAuthorized));
    holds
}

/// Why the task's authorisation does not stand. Empty when it does.
pub(crate) fn authorization_holds(view: View<'_>, task: &Task) -> Vec<Hold> {
    let renew = |reason| Hold {
        reason,
        command: NextStep::RecordPhase { task: task.id().clone(), phase: Phase::ExecutionAuthorized },
    };
    let mut holds = execution_holds(view, task);
    let Some(given) = authorization_of(task).filter(|step| step.authorized_by.is_some()) else {
        holds.push(renew("nobody is on record as having authorised it".into()));
        return holds;
    };
    let policy = policy_of(view, task);
    let mut rounds = policy.required_domains().filter_map(|domain| task.rounds.get(domain));
    let reset_since = facts_of!(task, RetryBudget).any(|row| row.id > given.id && row.reset_task.is_some());
    if reset_since || rounds.any(|round| round.verdict_since > given.id) {
        holds.push(renew("what was approved has changed since it was authorised".into()));
    }
    if let Some(deadline) = phase_deadline(view, &given).filter(|&deadline| view.has_passed(deadline)) {
        holds.push(renew(format!("its authorisation expired at {deadline}")));
    }
    holds
}
