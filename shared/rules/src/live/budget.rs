//! Retry budgets. Failures of the thing under test spend one; failures of coordination only show.

use fairway_model::{NextStep, TaskId, Time, facts_of};
use fairway_state::{Task, View};
use schemars::JsonSchema;
use serde::Serialize;

use super::LiveFilter;
use crate::gates::merge_readiness;

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct BudgetStatus {
    pub task_id: TaskId,
    pub meaningful_failures: u32,
    pub coordination_failures: u32,
    pub budget: u32,
    /// Meaningful failures since the last reset.
    pub spent: u32,
    pub remaining: u32,
    pub exhausted: bool,
    pub reset_task: Option<TaskId>,
    pub reset_reason: Option<String>,
    /// Live execution waits until this is true.
    pub reset_reviewed: Option<bool>,
    pub artifact_path: Option<String>,
    pub updated_at: Time,
}

impl BudgetStatus {
    pub fn summary(&self) -> String {
        let state = if self.exhausted { "is exhausted" } else { "holds" };
        format!("its retry budget {state} ({} of {} spent)", self.spent, self.budget)
    }

    pub fn reset_command(&self) -> NextStep {
        NextStep::ResetBudget(self.task_id.clone())
    }
}

/// With no budget recorded there is no limit.
pub fn retry_budget(view: View<'_>, task: &Task) -> Option<BudgetStatus> {
    let newest = facts_of!(task, RetryBudget).next_back()?;
    let reset = facts_of!(task, RetryBudget).map(|row| row.fact).rfind(|row| row.reset_task.is_some());
    let spent = newest.meaningful_failures.saturating_sub(reset.map_or(0, |reset| reset.meaningful_failures));
    Some(BudgetStatus {
        task_id: task.id().clone(),
        meaningful_failures: newest.meaningful_failures,
        coordination_failures: newest.coordination_failures,
        budget: newest.budget,
        spent,
        remaining: newest.budget.saturating_sub(spent),
        exhausted: spent >= newest.budget,
        reset_task: task.reset_task().cloned(),
        reset_reason: reset.and_then(|reset| reset.reset_reason.clone()),
        reset_reviewed: task.reset_task().map(|id| is_reviewed(view, id)),
        artifact_path: newest.artifact_path.clone(),
        updated_at: newest.created_at,
    })
}

pub fn retry_budgets(view: View<'_>, filter: &LiveFilter) -> Vec<BudgetStatus> {
    view.tasks().filter(|task| filter.shows(&view, task)).filter_map(|task| retry_budget(view, task)).collect()
}

/// Approved by someone, and by every domain that it requires. Being closed is not enough.
pub(super) fn is_reviewed(view: View<'_>, id: &TaskId) -> bool {
    view.task(id).is_ok_and(|task| {
        let mut verdicts = task.rounds.values().filter_map(|round| round.verdict.as_deref()).peekable();
        verdicts.peek().is_some()
            && verdicts.all(|review| review.approves())
            && merge_readiness(view, task).missing_review_domains.is_empty()
    })
}
