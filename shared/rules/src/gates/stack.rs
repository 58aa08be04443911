//! Work that was routed on top of other work merges after it.

use fairway_model::git::{Fate, Sighting, Stack, short};
use fairway_model::{NextStep, Recorded, Stamp, Status, facts_of};
use fairway_state::{Task, View};

use super::landing::{rebase_step, uncommitted};
use super::{Gate, GateKind};

fn task_under<'a>(view: View<'a>, stack: &Stack) -> Option<&'a Task> {
    view.find_task(stack.task_id.as_ref()?)
}

fn cancellation(view: View<'_>, stack: &Stack) -> Option<Stamp> {
    task_under(view, stack).filter(|base| base.status.is(Status::CANCELLED)).map(|base| base.status_since)
}

/// What the task is stacked on, while that may yet land.
pub(crate) fn awaited_base<'t>(view: View<'_>, task: &'t Task) -> Option<&'t Stack> {
    let stack = task.sighting()?.fact.stack.as_ref();
    stack.filter(|stack| stack.fate == Fate::Awaited && cancellation(view, stack).is_none())
}

/// When the task stopped having to wait for its base.
pub(crate) fn freed_from_base(view: View<'_>, task: &Task) -> Option<Stamp> {
    let awaits = |seen: &Recorded<&Sighting>| seen.stack.as_ref().is_some_and(|stack| stack.fate == Fate::Awaited);
    let last = facts_of!(task, GitSeen).rfind(awaits)?;
    // A look with `--base` is about another branch than the trunk.
    let next = facts_of!(task, GitSeen).find(|seen| seen.id > last.id && seen.trunk == last.trunk);
    next.map(|seen| seen.stamp()).or_else(|| cancellation(view, last.stack.as_ref()?))
}

/// Merging the branch would bring its base along, which its reviewers were not shown.
pub(super) fn base_gate(view: View<'_>, task: &Task) -> Option<Gate> {
    let seen = task.sighting()?.fact;
    let (stack, trunk) = (seen.unlanded_base()?, seen.trunk_name());
    let name = stack.task_id.as_ref().map(ToString::to_string).or(stack.branch.clone());
    let name = name.unwrap_or_else(|| format!("commit {}", short(&stack.commit)));
    let unmet = if awaited_base(view, task).is_some() {
        // An author of both would wait for itself.
        let own = task_under(view, stack).filter(|base| base.author_party() == task.author_party());
        let step = own.map_or_else(|| NextStep::AwaitTask(task.id().clone()), |base| NextStep::Why(base.id().clone()));
        (format!("it is stacked on {name}, which is not on {trunk} yet"), step)
    } else {
        let step = uncommitted(view, seen).map(|(_, step)| step).unwrap_or_else(|| rebase_step(view, task, seen));
        (
            format!("it is stacked on commits of {name} that will not land as they are, so it must leave them behind"),
            step,
        )
    };
    Some(Gate::new(GateKind::Dependency, "base", true, Err(unmet)))
}
