//! What should happen next on one task.

use fairway_model::sessions::Doing;
use fairway_model::{NextStep, Status, Subject, facts_of, text};
use fairway_state::{Presence, Task, View};

use super::action::finishing_command;
use super::findings::task_findings;
use super::{Class, PlanAction};
use crate::gates::{cancelled_dependencies, check_to_run, once_committed};
use crate::waits::{Action, closing_advice, waits_of};
use crate::wakes::muted_until;

/// Everything that someone should do about a task, most urgent first. An unfinished task has at least one.
pub fn actions_on(view: View<'_>, task: &Task) -> Vec<PlanAction> {
    let mut subjects = vec![task.id().into()];
    subjects.extend(view.sessions_attached(task.id()).map(|(id, ..)| Subject::from(id)));
    let waits = subjects.iter().flat_map(|subject| waits_of(view, subject)).filter(|wait| !wait.settled);
    let mut actions: Vec<_> = waits.map(PlanAction::from).collect();
    add_own_actions(view, task, &mut actions);
    actions.sort_by_key(|action| action.priority);
    actions
}

/// Adds, to the actions of a task's waits, those that come from the task itself.
pub(super) fn add_own_actions(view: View<'_>, task: &Task, actions: &mut Vec<PlanAction>) {
    if view.is_finished(task) {
        return;
    }
    // A review that was not or cannot be asked for stops no work, but a task in review has nothing else to wait for.
    let in_review = task.status.is(Status::REVIEW);
    let waiting = actions
        .iter()
        .any(|action| in_review || action.classification != Class::Active && action.action != Action::MappingRequired);
    actions.extend(task_findings(view, task, waiting));
    if !waiting || task.status.is(Status::BLOCKED) || task.status.is(Status::TODO) {
        actions.insert(0, next_step(view, task).on(task.id()));
    }
}

fn next_step(view: View<'_>, task: &Task) -> PlanAction {
    let (id, holds) = (task.id(), view.holds(task));
    let step = |class, action, reason: String, command: NextStep| {
        let actor = if task.status.is(Status::TODO) && task.role.is_anyone() { &task.role } else { &task.owner };
        PlanAction::new(class, action, actor.clone(), task.status_since.at, reason, command)
    };
    let is_held = task.status.is(Status::TODO) || task.status.is(Status::IN_PROGRESS) && !holds.children.is_empty();
    if let Some(first) = holds.first().filter(|_| is_held) {
        let reason = format!("it {}", holds.describe(5));
        return step(Class::Waiting, Action::AwaitDependency, reason, NextStep::Why(first.clone()));
    }
    match task.status.as_str() {
        Status::BLOCKED => {
            let cause = facts_of!(task, StatusChanged).next_back().and_then(|change| change.fact.reason.as_deref());
            let reason = format!("blocked: {}", text::excerpt(cause.unwrap_or("no reason was given"), 300));
            step(Class::Blocked, Action::ResolveBlocker, reason, NextStep::Unblock(id.clone()))
        }
        Status::TODO => step(
            Class::Ready,
            Action::ClaimTask,
            match text::abridged(&Vec::from_iter(cancelled_dependencies(view, task)), 5) {
                none if none.is_empty() => match muted_until(view, Some(id)) {
                    Some(until) => format!("ready, and its wakes are muted until {until}"),
                    None => "ready, and nobody has claimed it".into(),
                },
                cancelled => format!("ready only because its dependency {cancelled} was cancelled"),
            },
            NextStep::Claim { task: id.clone(), role: Some(task.role.clone()).filter(|role| !role.is_anyone()) },
        ),
        Status::REVIEW => {
            let (action, reason, command) = closing_advice(view, task, "no review is outstanding");
            step(Class::Actionable, action, reason, command.unwrap_or(NextStep::MergeReady(id.clone())))
        }
        _ => step(Class::Active, Action::ContinueWork, what_its_holder_does(view, task), working_step(view, task)),
    }
}

/// For the holder of a task in progress. The checks come before the review, so that nobody reviews what fails them.
pub fn working_step(view: View<'_>, task: &Task) -> NextStep {
    match check_to_run(view, task) {
        Some(mending) if mending.first().is_some() => mending,
        check => once_committed(task, check.unwrap_or_else(|| finishing_command(view, task))),
    }
}

fn what_its_holder_does(view: View<'_>, task: &Task) -> String {
    let holder = task.claimant.as_deref().unwrap_or(task.owner.as_str());
    let session = task.author_session.as_ref().and_then(|_| view.presence(&task.author_party()));
    match session.and_then(Presence::doing).filter(|&doing| doing != Doing::Working) {
        Some(doing) => format!("{holder} holds it, and is {doing}"),
        None if task.claimant.is_none() && task.owner.is_anyone() => {
            "it is under way, and nobody has claimed it".into()
        }
        None => format!("{holder} is working on it"),
    }
}
