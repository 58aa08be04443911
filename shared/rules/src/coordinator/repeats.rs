//! Failures that have repeated until another try is the wrong next step.

use fairway_model::{Role, text};
use fairway_state::{Task, View};

use super::{Class, PlanAction};
use crate::failures::FailureRouting;
use crate::live::retry_budget;
use crate::waits::Action;

pub(super) fn exhausted_budget(view: View<'_>, task: &Task) -> Option<PlanAction> {
    let budget = retry_budget(view, task).filter(|budget| budget.exhausted)?;
    let reason = format!("{}, so it needs a causal reset", budget.summary());
    let (actor, command) = (Role::coordinator(), budget.reset_command());
    Some(PlanAction::new(Class::Actionable, Action::RecordCausalReset, actor, budget.updated_at, reason, command))
}

/// One action for each class, on the task where it has failed most.
pub(super) fn repeated_failures(routing: &FailureRouting) -> impl Iterator<Item = PlanAction> {
    routing.summary.iter().filter(|class| class.repeated).filter_map(|class| {
        let worst = routing.findings.iter().find(|finding| finding.failure_class == class.failure_class)?;
        let reason = format!(
            "{} has failed {} times on {}, which calls for a {}",
            class.failure_class,
            class.occurrences,
            text::abridged(&class.task_ids, 5),
            worst.recommended_follow_up.as_ref()?.route,
        );
        let (actor, command) = (Role::coordinator(), worst.suggested_command.clone()?);
        let action =
            PlanAction::new(Class::Actionable, Action::CreateFollowUp, actor, worst.last_seen_at, reason, command);
        Some(action.on(&worst.task_id))
    })
}
