//! Taking a task.

use fairway_model::git::Outset;
use fairway_model::tasks::Claim;
use fairway_model::{Caller, Error, Event, NextStep, Result, Status, text};
use fairway_state::{Task, View};

use super::holding::check_transition;

/// What the claimant says, and what git shows of where it is.
#[derive(Debug, Clone, Default)]
pub struct Claiming {
    pub take_over: bool,
    pub reason: Option<String>,
    pub branch: Option<String>,
    pub outset: Option<Outset>,
}

/// It needs what holds the task.
pub fn decide_claim(view: View<'_>, caller: &Caller, task: &Task, claiming: Claiming) -> Result<Event> {
    let Claiming { take_over, reason, branch, outset } = claiming;
    let status = status_after_claim(view, task, take_over)?;
    let role = caller.role.clone().unwrap_or_else(|| task.role.clone());
    let taken_from = task.claimant.clone().filter(|_| take_over);
    Ok(Event::Claimed(Claim { role, status, branch, taken_from, reason, outset }.into()))
}

fn status_after_claim(view: View<'_>, task: &Task, take_over: bool) -> Result<Status> {
    let (id, status) = (task.id(), &task.status);
    if view.is_finished(task) {
        let reopen = NextStep::Reopen { task: id.clone(), status: Status::known(Status::TODO) };
        return Err(Error::conflict(format!("{id} is {status}")).advise("reopen it with {}", [reopen]));
    }
    if !status.is(Status::TODO) && !status.is(Status::BLOCKED) {
        let holder = task.claimant.as_ref().map(|claimant| format!(" ({claimant})")).unwrap_or_default();
        let held = Error::conflict(format!(
            "{id} is held by {}{holder}, with status {status} since {}",
            task.owner, task.status_since.at
        ));
        let hint = "take another with {}; only if its holder has stopped for good, pass --take-over";
        return if take_over { Ok(status.clone()) } else { Err(held.advise(hint, [NextStep::ClaimNext])) };
    }
    let holds = view.holds(task);
    if !holds.children.is_empty() {
        let error = Error::refused(format!("{id} has open children: {}", text::abridged(&holds.children, 10)));
        return Err(error.advise("work on those first; see {}", [NextStep::Why(id.clone())]));
    }
    let unmet: Vec<_> = holds.awaited().collect();
    if !unmet.is_empty() {
        let error = Error::refused(format!("{id} depends on unfinished work: {}", text::abridged(&unmet, 10)));
        return Err(error.advise("see {}", [NextStep::Why(id.clone())]));
    }
    let started = Status::known(Status::IN_PROGRESS);
    check_transition(view, task, &started).map(|()| started)
}
