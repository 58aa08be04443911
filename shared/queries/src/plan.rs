//! Reading the plan.

use fairway_model::{Caller, Result, Time};
use fairway_rules::coordinator::{Plan, PlanOptions, RECENTLY_DONE, make_plan};
use fairway_rules::explain::Asker;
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
    read_plan_for(reader, &Caller::default(), options, at)
}

/// The plan, with the steps that are `caller`'s to take.
pub fn read_plan_for(reader: &mut Reader, caller: &Caller, options: PlanOptions, at: Option<Time>) -> Result<Plan> {
    reader.consistently(|reader| {
        let (options, snapshot) = (plan_options(reader, options, at)?, reader.snapshot(Scope::Open, at)?);
        let mut plan = make_plan(snapshot.view(), &options);
        plan.actions.iter_mut().for_each(|action| Asker { view: snapshot.view(), caller }.tailor_action(action));
        Ok(plan)
    })
}
