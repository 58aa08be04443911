//! Recording a retry budget.

use fairway_append::{Record, Writer};
use fairway_model::live::RetryBudget;
use fairway_model::{Error, Event, Result, TaskId, facts_of, text};
use fairway_rules::live::{BudgetStatus, refuse_refund, retry_budget, starts_afresh};
use fairway_store::Scope;

const DEFAULT_BUDGET: u32 = 3;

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

pub fn record_retry_budget(writer: &mut Writer, id: &TaskId, request: BudgetRequest) -> Result<BudgetStatus> {
    let reset_reason = text::given(request.reset_reason);
    if request.reset_task.is_some() != reset_reason.is_some() {
        return Err(Error::refused("a causal reset needs both --reset-task and --reset-reason")
            .hint("name the task that finds the cause, and say what it changes"));
    }
    if request.budget == Some(0) {
        return Err(Error::refused("--budget must be at least 1").hint("to stop all runs, block the window"));
    }
    writer.write(|tx| {
        tx.load(Scope::Task(id.clone()))?;
        let task = tx.task(id)?;
        let reset = request.reset_task.as_ref().map(|reset| tx.task(reset).map_err(|error| error.at("--reset-task")));
        let afresh = reset.transpose()?.map_or(Ok(false), |reset| starts_afresh(tx.view(), &task, &reset))?;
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
        if let Some(status) = retry_budget(tx.view(), &task).filter(|_| !afresh) {
            refuse_refund(&status, &after)?;
        }
        tx.record(id, Event::RetryBudget(after.into()))?;
        let view = tx.view();
        Ok(retry_budget(view, view.task(id)?).expect("a budget was just recorded"))
    })
}
