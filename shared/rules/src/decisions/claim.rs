//! Taking a task.

use fairway_model::git::Outset;
use fairway_model::sessions::Duty;
use fairway_model::tasks::Claim;
use fairway_model::{Caller, Error, Event, NextStep, Result, Status, TaskId, facts_of, text};
use fairway_state::{Task, View};

use super::holding::{check_transition, refuse_lifting_a_block};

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
    Ok(Event::Claimed(Claim { role, status, branch, taken_from, reason, outset: outset.map(Box::new) }.into()))
}

/// For a session that the watcher started for `task`. Its worktree is that task's, so it gets no other.
///
/// An author is started only once the one before it has gone, so it takes over without being asked twice.
pub fn decide_started_claim(
    view: View<'_>,
    caller: &Caller,
    task: &Task,
    named: Option<&TaskId>,
    claiming: Claiming,
) -> Result<Option<Event>> {
    let (id, run) = (task.id(), caller.session.as_ref().and_then(|session| task.run_of(session)));
    let is_held = task.claimant.is_some();
    let is_its_own = is_held && task.author_session == caller.session;
    // With no id, an agent that has handed its task on is asking for more work.
    let has_routed = || facts_of!(task, Routed).any(|routed| run.is_some_and(|run| routed.id > run.start.id));
    let wants_another = named.map_or_else(|| view.is_finished(task) || has_routed(), |named| named != id);
    let Some(run) = run.filter(|run| run.start.duty == Duty::Author && !wants_another) else {
        let error = Error::not_found(format!("this session was started for {id}, and takes no other work"));
        return Err(error.hint("end your turn; the watcher starts an agent for each task"));
    };
    refuse_lifting_a_block(caller, task)?;
    let take_over =
        is_held && task.facts.iter().all(|fact| fact.seq < run.start.id || !matches!(fact.event, Event::Claimed(_)));
    let reason = claiming.reason.clone().or_else(|| take_over.then(|| "abandoned".into()));
    (!is_its_own).then(|| decide_claim(view, caller, task, Claiming { take_over, reason, ..claiming })).transpose()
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
    if let Some(above) = holds.blocked_above {
        let error = Error::refused(format!("{id} is part of {above}, which is blocked"));
        return Err(error.advise("see {}", [NextStep::Why(above.clone())]));
    }
    let unmet: Vec<_> = holds.awaited().collect();
    if !unmet.is_empty() {
        let error = Error::refused(format!("{id} depends on unfinished work: {}", text::abridged(&unmet, 10)));
        return Err(error.advise("see {}", [NextStep::Why(id.clone())]));
    }
    let started = Status::known(Status::IN_PROGRESS);
    check_transition(view, task, &started).map(|()| started)
}
