//! Retry budgets. Failures of the thing under test spend one; failures of coordination only show.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::LiveFilter;
use crate::tasks::Task;
use crate::{Error, Event, Result, Scope, Status, TaskId, Time, View, Writer, facts_of, text};

const DEFAULT_BUDGET: u32 = 3;

/// A task's failure totals. One that names a reset task starts the budget afresh from its own total.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RetryBudget {
    pub meaningful_failures: u32,
    pub coordination_failures: u32,
    pub budget: u32,
    pub reset_task: Option<TaskId>,
    pub reset_reason: Option<String>,
    pub artifact_path: Option<String>,
}

/// What is absent stays as it was.
#[derive(Debug, Clone, Default)]
pub struct BudgetRequest {
    pub meaningful_failures: Option<u32>,
    pub coordination_failures: Option<u32>,
    pub budget: Option<u32>,
    pub reset_task: Option<TaskId>,
    pub reset_reason: Option<String>,
    pub artifact_path: Option<String>,
}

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

    pub fn reset_command(&self) -> String {
        format!("fairway live-window retry-budget record {} --reset-task TASK --reset-reason WHY", self.task_id)
    }
}

impl Task {
    pub(super) fn reset_task(&self) -> Option<&TaskId> {
        facts_of!(self, RetryBudget).rev().find_map(|row| row.fact.reset_task.as_ref())
    }
}

impl View<'_> {
    /// With no budget recorded there is no limit.
    pub fn retry_budget(&self, task: &Task) -> Option<BudgetStatus> {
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
            reset_reviewed: task.reset_task().map(|id| self.is_reviewed(id)),
            artifact_path: newest.artifact_path.clone(),
            updated_at: newest.created_at,
        })
    }

    pub fn retry_budgets(&self, filter: &LiveFilter) -> Vec<BudgetStatus> {
        self.tasks().filter(|task| filter.shows(self, task)).filter_map(|task| self.retry_budget(task)).collect()
    }

    /// Whether naming `reset` starts a new budget. Naming the one in force again, as scripts do, changes nothing.
    fn starts_afresh(&self, task: &Task, reset: &Task) -> Result<bool> {
        let (id, reset_id) = (task.id(), reset.id());
        let another = "add a task that finds the cause of the failures, and name that";
        if reset_id == id {
            return Err(Error::refused(format!("{id} cannot be its own causal reset")).hint(another));
        }
        if reset.status.is(Status::CANCELLED) {
            return Err(Error::refused(format!("{reset_id} is cancelled, so it explains nothing")).hint(another));
        }
        if !facts_of!(task, RetryBudget).any(|row| row.reset_task.as_ref() == Some(reset_id)) {
            return Ok(true);
        }
        match self.retry_budget(task) {
            Some(status) if !status.exhausted && status.reset_task.as_ref() == Some(reset_id) => Ok(false),
            _ => Err(Error::refused(format!("{reset_id} has reset the budget of {id} before")).hint(another)),
        }
    }
}

/// Without a reset, nothing may give spent retries back.
fn refuse_refund(before: &BudgetStatus, after: &RetryBudget) -> Result<()> {
    let totals = [
        ("meaningful", before.meaningful_failures, after.meaningful_failures),
        ("coordination", before.coordination_failures, after.coordination_failures),
    ];
    let refund = match totals.into_iter().find(|(_, before, after)| after < before) {
        Some((kind, before, after)) => format!("{kind} failures cannot fall from {before} to {after}"),
        None if before.exhausted && after.budget > before.budget => "an exhausted budget cannot be raised".into(),
        None => return Ok(()),
    };
    Err(Error::refused(format!("{refund} without a causal reset")).hint(format!("run `{}`", before.reset_command())))
}

impl Writer {
    pub fn record_retry_budget(&mut self, id: &TaskId, request: BudgetRequest) -> Result<BudgetStatus> {
        let reset_reason = text::given(request.reset_reason);
        if request.reset_task.is_some() != reset_reason.is_some() {
            return Err(Error::refused("a causal reset needs both --reset-task and --reset-reason")
                .hint("name the task that finds the cause, and say what it changes"));
        }
        if request.budget == Some(0) {
            return Err(Error::refused("--budget must be at least 1").hint("to stop all runs, block the window"));
        }
        self.write(|tx| {
            tx.load(Scope::Task(id.clone()))?;
            let task = tx.task(id)?;
            let reset =
                request.reset_task.as_ref().map(|reset| tx.task(reset).map_err(|error| error.at("--reset-task")));
            let afresh = reset.transpose()?.map_or(Ok(false), |reset| tx.view().starts_afresh(&task, &reset))?;
            let unspent = RetryBudget { budget: DEFAULT_BUDGET, ..RetryBudget::default() };
            let before = facts_of!(task, RetryBudget).next_back().map_or(&unspent, |row| row.fact);
            let after = RetryBudget {
                meaningful_failures: request.meaningful_failures.unwrap_or(before.meaningful_failures),
                coordination_failures: request.coordination_failures.unwrap_or(before.coordination_failures),
                budget: request.budget.unwrap_or(before.budget),
                reset_task: request.reset_task.filter(|_| afresh),
                reset_reason: reset_reason.filter(|_| afresh),
                artifact_path: text::given(request.artifact_path).or(before.artifact_path.clone()),
            };
            if let Some(status) = tx.view().retry_budget(&task).filter(|_| !afresh) {
                refuse_refund(&status, &after)?;
            }
            tx.record(id, Event::RetryBudget(after.into()))?;
            let view = tx.view();
            Ok(view.retry_budget(view.task(id)?).expect("a budget was just recorded"))
        })
    }
}
