//! Setting a failed check or CI run aside.

use fairway_model::tasks::Withdrawal;
use fairway_model::{Error, NextStep, Result, Seq, text};
use fairway_state::Task;

use crate::gates::red_runs;

/// Earlier failures of the same command on the same content go with it.
pub fn decide_withdrawal(task: &Task, fact_id: Seq, reason: &str) -> Result<Vec<Withdrawal>> {
    text::required(reason, "--reason")?;
    let (id, runs) = (task.id(), red_runs(task));
    let Some(run) = runs.iter().find(|run| run.fact_ids.contains(&fact_id)) else {
        let error = Error::not_found(format!("fact {fact_id} is not a failure that holds {id} up"));
        return Err(error.advise("see {}", [NextStep::MergeReady(id.clone())]));
    };
    let withdrawn = |&fact_id: &Seq| Withdrawal { fact_id, reason: reason.into() };
    Ok(run.fact_ids.iter().map(withdrawn).collect())
}
