//! Changing a retry budget.

use fairway_model::live::RetryBudget;
use fairway_model::{Error, Event, Result, Status, TaskId, facts_of, text};
use fairway_state::{Task, View};

use crate::live::{BudgetStatus, retry_budget};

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

pub fn change_budget(view: View<'_>, task: &Task, request: BudgetRequest) -> Result<Event> {
    let reset_reason = text::given(request.reset_reason);
    if request.reset_task.is_some() != reset_reason.is_some() {
        return Err(Error::refused("a causal reset needs both --reset-task and --reset-reason")
            .hint("name the task that finds the cause, and say what it changes"));
    }
    if request.budget == Some(0) {
        return Err(Error::refused("--budget must be at least 1").hint("to stop all runs, block the window"));
    }
    let afresh = request.reset_task.as_ref().map_or(Ok(false), |reset| starts_afresh(view, task, view.task(reset)?))?;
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
    if let Some(status) = retry_budget(view, task).filter(|_| !afresh) {
        refuse_refund(&status, &after)?;
    }
    Ok(Event::RetryBudget(after.into()))
}

/// Whether naming `reset` starts a new budget. Naming the one in force again, as scripts do, changes nothing.
fn starts_afresh(view: View<'_>, task: &Task, reset: &Task) -> Result<bool> {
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
    match retry_budget(view, task) {
        Some(status) if !status.exhausted && status.reset_task.as_ref() == Some(reset_id) => Ok(false),
        _ => Err(Error::refused(format!("{reset_id} has reset the budget of {id} before")).hint(another)),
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
