//! Giving a task, or the day, its budget again.

use fairway_append::{Record, Writer};
use fairway_model::spending::DaySpending;
use fairway_model::{Error, Event, Party, Result, Subject, TaskId};
use fairway_rules::budget::{BudgetRow, SPENT, day_budget, task_budget};

/// The budget counts from now. Reports still hold all usage.
pub fn renew_budget(writer: &mut Writer, id: Option<&TaskId>) -> Result<BudgetRow> {
    if !matches!(writer.caller.party(), Party::User(_)) {
        return Err(
            Error::refused("only a person may renew a budget, from a terminal with no role or session").hint(SPENT)
        );
    }
    writer.write(|tx| {
        let row = match id {
            Some(id) => {
                let status = tx.task(id)?.status.clone();
                if tx.config.states.is_terminal(&status) {
                    return Err(Error::refused(format!("{id} is {status}, so no budget holds it")));
                }
                tx.record(id, Event::BudgetRenewed)?;
                task_budget(tx.view(), tx.view().task(id)?)
            }
            None => {
                tx.record(Subject::Project, Event::BudgetRenewed)?;
                let day = DaySpending::begin(tx.now, tx.next_seq());
                tx.record(Subject::Project, Event::DaySpent(day.into()))?;
                day_budget(tx.view())
            }
        };
        let scope = if id.is_some() { "task" } else { "day" };
        row.ok_or_else(|| {
            Error::refused(format!("the config sets no budget for a {scope}"))
                .hint(format!("set {scope}_tokens or {scope}_cost under [budget]; `fairway budget` shows what is set"))
        })
    })
}
