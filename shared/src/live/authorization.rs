//! Whether live execution is authorised. It is derived from facts each time, so it can lapse with nobody acting.

use super::{Phase, WindowPhase};
use crate::tasks::{Gate, Task};
use crate::{Recorded, Seq, Status, TaskId, Time, View, facts_of, text};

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
pub(super) struct Hold {
    pub reason: String,
    pub command: String,
}

impl Task {
    /// The authorisation that the current phase rests on.
    pub(super) fn authorization(&self) -> Option<Recorded<&WindowPhase>> {
        let mut executing = facts_of!(self, WindowPhase).rev().take_while(|step| step.phase.executes());
        executing.find(|step| step.phase == Phase::ExecutionAuthorized)
    }

    /// The fact that ended the run before this attempt. Earlier evidence says nothing about this one.
    fn previous_run_ended(&self) -> Seq {
        let steps: Vec<_> = facts_of!(self, WindowPhase).collect();
        let start = steps.iter().rposition(|step| step.phase == Phase::PacketReady).map_or(0, |index| index + 1);
        steps[..start].windows(2).rfind(|pair| pair[0].phase == Phase::OperatorRunning).map_or(0, |pair| pair[1].id)
    }

    /// The tasks that hold a new explanation of this one's failures: its causal reset and its follow-ups.
    pub(crate) fn causal_tasks(&self) -> impl Iterator<Item = &TaskId> {
        let follow_ups = self.applied_follow_ups().map(|(_, id)| id).filter(|&id| self.reset_task() != Some(id));
        self.reset_task().into_iter().chain(follow_ups)
    }
}

impl View<'_> {
    pub(super) fn phase_deadline(&self, step: &Recorded<&WindowPhase>) -> Option<Time> {
        step.target_close_by.or_else(|| self.config.response_due(step.created_at))
    }

    /// Approved by someone, and by every domain that it requires. Being closed is not enough.
    pub(super) fn is_reviewed(&self, id: &TaskId) -> bool {
        self.task(id).is_ok_and(|task| {
            let mut verdicts = task.rounds.values().filter_map(|round| round.verdict.as_ref()).peekable();
            verdicts.peek().is_some()
                && verdicts.all(|review| review.approves())
                && self.merge_readiness(task).missing_review_domains.is_empty()
        })
    }

    fn review_command(&self, id: &TaskId) -> String {
        match self.task(id) {
            Ok(task) if self.is_finished(task) => {
                format!("fairway record review {id} --reviewer ROLE --verdict VERDICT")
            }
            Ok(task) if self.policy(task).requirements.is_empty() => {
                format!("fairway route review {id} --reviewer ROLE")
            }
            _ => format!("fairway route review {id}"),
        }
    }

    /// The evidence gates that the config puts before `phase`, as far as this attempt has not met them.
    pub(super) fn gate_holds(&self, task: &Task, phase: Phase) -> Vec<Hold> {
        let gates = self.workstream_gates(task).filter(|gate| gate.before_phase == Some(phase));
        let holds = gates.filter_map(|gate| {
            let judged = Some(self.workstream_gate(task, gate, task.previous_run_ended())).filter(Gate::stops)?;
            let command = format!("fairway check {}{} -- COMMAND", task.id(), gate.evidence_flags());
            Some(Hold { reason: judged.detail, command })
        });
        holds.collect()
    }

    /// What keeps anyone from authorising execution now.
    pub(super) fn execution_holds(&self, task: &Task) -> Vec<Hold> {
        let id = task.id();
        let mut holds = Vec::new();
        if let Some(budget) = self.retry_budget(task).filter(|budget| budget.exhausted) {
            holds.push(Hold { reason: budget.summary(), command: budget.reset_command() });
        }
        for causal in task.causal_tasks().filter(|causal| !self.is_reviewed(causal)) {
            let is_reset = task.reset_task() == Some(causal);
            if is_reset || !self.world.status_of(causal).is_some_and(|status| status.is(Status::CANCELLED)) {
                let kind = if is_reset { "causal reset" } else { "follow-up" };
                let reason = format!("its {kind} {causal} has not been reviewed");
                holds.push(Hold { reason, command: self.review_command(causal) });
            }
        }
        let missing = self.merge_readiness(task).missing_review_domains;
        if !missing.is_empty() {
            let reason = format!("it has no standing approval from {}", text::listed(&missing));
            holds.push(Hold { reason, command: format!("fairway route review {id}") });
        }
        holds.extend(self.gate_holds(task, Phase::ExecutionAuthorized));
        holds
    }

    /// Why the task's authorisation does not stand. Empty when it does.
    pub(super) fn authorization_holds(&self, task: &Task) -> Vec<Hold> {
        let renew = |reason| Hold { reason, command: Phase::ExecutionAuthorized.command(task.id()) };
        let mut holds = self.execution_holds(task);
        let Some(given) = task.authorization().filter(|step| step.authorized_by.is_some()) else {
            holds.push(renew("nobody is on record as having authorised it".into()));
            return holds;
        };
        let policy = self.policy(task);
        let mut rounds = policy.required_domains().filter_map(|domain| task.rounds.get(domain));
        let reset_since = facts_of!(task, RetryBudget).any(|row| row.id > given.id && row.reset_task.is_some());
        if reset_since || rounds.any(|round| round.verdict_since > given.id) {
            holds.push(renew("what was approved has changed since it was authorised".into()));
        }
        if let Some(deadline) = self.phase_deadline(&given).filter(|&deadline| deadline <= self.now) {
            holds.push(renew(format!("its authorisation expired at {deadline}")));
        }
        holds
    }
}
