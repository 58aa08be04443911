//! A spent budget as a wait. Only a person can end it.

use fairway_model::wakes::NewsKind;
use fairway_model::{Occasion, Party, Subject, WaitId};

use super::{Action, Wait, WaitKind, WaitState};
use crate::budget::BudgetRow;

pub(super) fn budget_row(budget: BudgetRow) -> Option<Wait> {
    let (stop, id) = (budget.stop?, WaitId::Budget(budget.task_id));
    let subject = id.subject().unwrap_or(Subject::Project);
    let mut row = Wait::new(id, WaitKind::Budget, subject, Party::Escalation, stop.since);
    (row.state, row.waiting_on, row.wake_when) = (WaitState::Ready, "more budget".into(), "a budget is spent");
    row.expire(budget.renews_at, "budget");
    let held = if row.task_id.is_some() { " for it" } else { "" };
    let reason = format!(
        "{}, so no agent is started or woken{held}; a person may {}, or renew the budget",
        stop.reason, stop.edit
    );
    row.advise(Action::RenewBudget, reason, Some(stop.command));
    let (fact, limit) = stop.occasion;
    row.fire(NewsKind::OverBudget, Occasion::OverBudget { fact, limit }, Party::Escalation);
    Some(row)
}
