//! Recording a retry budget.

use fairway_append::{Record, Writer};
use fairway_model::{Result, TaskId};
use fairway_rules::decisions::budgets::{BudgetRequest, change_budget};
use fairway_rules::live::{BudgetStatus, retry_budget};
use fairway_store::Scope;

pub fn record_retry_budget(writer: &mut Writer, id: &TaskId, request: BudgetRequest) -> Result<BudgetStatus> {
    writer.write(|tx| {
        tx.load(Scope::Task(id.clone()))?;
        request
            .reset_task
            .as_ref()
            .map(|reset| tx.task(reset).map_err(|error| error.at("--reset-task")))
            .transpose()?;
        tx.record(id, change_budget(tx.view(), tx.view().task(id)?, request.clone())?)?;
        Ok(retry_budget(tx.view(), tx.view().task(id)?).expect("a budget was just recorded"))
    })
}
