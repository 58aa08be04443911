//! Work that was routed on top of other work merges after it.

use fairway_model::git::{Fate, Sighting, Stack, short};
use fairway_model::{NextStep, Recorded, Stamp, Status, facts_of};
use fairway_state::{Task, View};

use super::landing::{rebase_step, uncommitted};
use super::{Gate, GateKind};

fn task_under<'a>(view: View<'a>, stack: &Stack) -> Option<&'a Task> {
    view.find_task(stack.task_id.as_ref()?)
}

/// The task under it, if that has finished and its work has not landed.
fn finished_unlanded<'a>(view: View<'a>, stack: &Stack) -> Option<&'a Task> {
    task_under(view, stack).filter(|base| view.is_finished(base) && base.landing().is_none())
}

/// Whether the task under it cannot finish until this one has.
fn holds_its_base(view: View<'_>, task: &Task, stack: &Stack) -> bool {
    let waits = |base: &Task| base.dependencies.contains(task.id()) || task.held_parent() == Some(base.id());
    task_under(view, stack).is_some_and(waits)
}

/// What the task is stacked on, while it is another task's turn to land that.
pub(crate) fn awaited_base<'t>(view: View<'_>, task: &'t Task) -> Option<&'t Stack> {
    let stack = task.sighting()?.fact.stack.as_ref().filter(|it| !holds_its_base(view, task, it));
    stack.filter(|it| it.fate == Fate::Awaited && it.task_id.is_some() && finished_unlanded(view, it).is_none())
}

/// When the task stopped having to wait for its base.
pub(crate) fn freed_from_base(view: View<'_>, task: &Task) -> Option<Stamp> {
    let awaits = |seen: &Recorded<&Sighting>| seen.stack.as_ref().is_some_and(|stack| stack.fate == Fate::Awaited);
    let last = facts_of!(task, GitSeen).rfind(awaits)?;
    // A look with `--base` is about another branch than the trunk.
    let next = facts_of!(task, GitSeen).find(|seen| seen.id > last.id && seen.trunk == last.trunk);
    next.map(|seen| seen.stamp()).or_else(|| Some(finished_unlanded(view, last.stack.as_ref()?)?.status_since))
}

/// Merging the branch would bring its base along, which its reviewers were not shown.
pub(super) fn base_gate(view: View<'_>, task: &Task) -> Option<Gate> {
    let seen = task.sighting()?.fact;
    let (stack, trunk) = (seen.unlanded_base()?, seen.trunk_name());
    let name = stack.task_id.as_ref().map(ToString::to_string).or(stack.branch.clone());
    let name = name.unwrap_or_else(|| format!("commit {}", short(&stack.commit)));
    let is_given_up = stack.fate == Fate::Superseded
        || finished_unlanded(view, stack).is_some_and(|it| it.status.is(Status::CANCELLED) || it.shows_no_changes());
    let unmet = if awaited_base(view, task).is_some() {
        // An author of both would wait for itself.
        let own = task_under(view, stack).filter(|base| base.author_party() == task.author_party());
        let step = own.map_or_else(|| NextStep::AwaitTask(task.id().clone()), |base| NextStep::Why(base.id().clone()));
        (format!("it is stacked on {name}, which is not on {trunk} yet"), step)
    } else if is_given_up {
        let step = uncommitted(view, seen).map(|(_, step)| step).unwrap_or_else(|| rebase_step(view, task, seen));
        (
            format!("it is stacked on commits of {name} that will not land as they are, so it must leave them behind"),
            step,
        )
    } else if holds_its_base(view, task, stack) {
        let detail = format!("it is stacked on {name}, which waits for it, so both need to be reviewed as one change");
        (detail, NextStep::RouteWhole { task: task.id().clone(), trunk: trunk.into() })
    } else if stack.task_id.is_none() && stack.branch.is_none() {
        let detail = format!("its review left out {name} and the commits before it, which would merge too");
        (detail, NextStep::RouteWhole { task: task.id().clone(), trunk: trunk.into() })
    } else {
        let detail = format!(
            "it is stacked on {name}, which is not on {trunk} yet, and which no unfinished task will merge; ask a \
             person whether it will land, or have it reviewed too by routing with --base {trunk}"
        );
        (detail, NextStep::Block(task.id().clone()))
    };
    Some(Gate::new(GateKind::Dependency, "base", true, Err(unmet)))
}
