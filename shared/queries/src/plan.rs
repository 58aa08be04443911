//! Reading the plan.

use fairway_model::{Result, Time};
use fairway_rules::coordinator::{Plan, PlanOptions, RECENTLY_DONE, make_plan};
use fairway_store::{Reader, Scope};

/// Fills in what the plan needs besides the log: the watcher's health, and the last tasks to finish.
pub fn plan_options(reader: &mut Reader, options: PlanOptions, at: Option<Time>) -> Result<PlanOptions> {
    let done =
        reader.recently_finished(RECENTLY_DONE)?.into_iter().filter(|task| at.is_none_or(|at| task.updated_at <= at));
    Ok(PlanOptions {
        watcher: reader.watcher_health()?,
        recently_done: done.map(|task| task.id.clone()).collect(),
        ..options
    })
}

pub fn read_plan(reader: &mut Reader, options: PlanOptions, at: Option<Time>) -> Result<Plan> {
    reader.consistently(|reader| {
        let options = plan_options(reader, options, at)?;
        Ok(make_plan(reader.snapshot(Scope::Open, at)?.view(), &options))
    })
}
