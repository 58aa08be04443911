//! Moving a task between states, past the gates or over them.

use fairway_model::git::{Outset, Revision};
use fairway_model::tasks::Transition;
use fairway_model::{Caller, Error, Event, NextStep, Result, Status, TaskId, text};
use fairway_state::{Holds, Task, View};

use super::Decision;
use super::holding::refuse_lost_claim;
use super::holding::{check_transition, finished, refuse_lifting_a_block};
use crate::gates::{refuse_unmet_gates, unmet_closing_gates};
use crate::review::policy_of;

#[derive(Debug, Clone, Default)]
pub struct StatusRequest {
    pub status: String,
    pub reason: Option<String>,
    pub revision: Revision,
    pub reopen: bool,
    pub force: bool,
}

/// What the command found out for a change of status.
#[derive(Debug, Clone, Default)]
pub struct Circumstances {
    /// The commit that the caller named, else the one that git has just shown the work at.
    pub commit: Option<String>,
    pub outset: Option<Outset>,
    /// For a cancellation: the unfinished tasks that depend on this one.
    pub dependants: Vec<TaskId>,
    /// For `--force` and a cancellation: the watcher started the caller's session.
    pub was_started: bool,
}

/// A caller that gives no role and no session is taken to be in charge, except of what a session holds.
fn is_anothers(caller: &Caller, task: &Task) -> bool {
    match task.author_session.as_ref().filter(|_| !task.status.is(Status::TODO)) {
        Some(holder) => caller.session.as_ref() != Some(holder),
        None => !task.owner.is_anyone() && caller.role.as_ref().is_some_and(|role| *role != task.owner),
    }
}

/// An agent that could override a gate would do so whenever it was stuck.
fn refuse_force(caller: &Caller, task: &Task, was_started: bool) -> Result<()> {
    let is_an_agent = caller.is_an_agent() && caller.session.is_some();
    if !(was_started || is_an_agent || task.is_authored_by(caller)) {
        return Ok(());
    }
    let id = task.id();
    Err(Error::refused(format!("an author or an agent cannot close {id} over its gates")).advise(
        "meet them, as {} says; if you cannot, ask a person with {}",
        [NextStep::Why(id.clone()), NextStep::Block(id.clone())],
    ))
}

/// An agent's task with no changes needs a review. Releasing the task first, or never claiming it, is no way round that.
pub fn refuse_empty_on_its_word(view: View<'_>, caller: &Caller, task: &Task) -> Result<()> {
    let escapes_review = task.shows_no_changes()
        && !task.is_taken_up_on_the_trunk()
        && !view.config.gates.default_review_domains.is_empty()
        && policy_of(view, task).requirements.is_empty();
    if !(escapes_review && caller.is_an_agent()) {
        return Ok(());
    }
    let id = task.id();
    let step = match task.status.is(Status::TODO) {
        true => NextStep::Claim { task: id.clone(), role: None },
        false => NextStep::ChooseReviewer { task: id.clone(), domain: None },
    };
    Err(Error::refused(format!("{id} shows no changes, so an agent closes it only after a review"))
        .advise("run {}", [step]))
}

fn check_move(
    view: View<'_>,
    caller: &Caller,
    task: &Task,
    to: &Status,
    request: &StatusRequest,
    has_reason: bool,
) -> Result<()> {
    let (id, is_finished) = (task.id(), view.is_finished(task));
    if is_finished && !request.reopen {
        return Err(finished(task, to.clone()));
    }
    refuse_lifting_a_block(caller, task)?;
    if to.is(Status::BLOCKED) && view.config.gates.require_blocked_reason && !has_reason {
        return Err(Error::refused(format!("blocking {id} needs a reason")).hint("pass --reason"));
    }
    if to.is(Status::CANCELLED) && is_anothers(caller, task) && !has_reason {
        let error =
            Error::refused(format!("{id} is {}'s, so cancelling it needs a reason", task.author_party().name()));
        return Err(error.hint("pass --reason; its holder and those who depend on it will see that"));
    }
    let children = view.open_children(id);
    if to.is(Status::CANCELLED) && !children.is_empty() && !request.force {
        let error = Error::refused(format!("{id} has open children: {}", text::abridged(&children, 10)));
        return Err(
            error.hint("cancel them too, or give them another parent; otherwise they would still be handed out")
        );
    }
    if is_finished { Ok(()) } else { check_transition(view, task, to) }
}

/// It needs what holds the task.
pub fn decide_status(
    view: View<'_>,
    caller: &Caller,
    task: &Task,
    request: &StatusRequest,
    found: Circumstances,
) -> Result<Decision> {
    let (states, id) = (&view.config.states, task.id());
    let (to, reason) = (states.named(&request.status)?, text::given(request.reason.clone()));
    if request.force && reason.is_none() && !view.config.gates.allow_force_without_reason {
        return Err(
            Error::refused("--force needs --reason").hint("say why the gates do not apply; reports will show it")
        );
    }
    if !view.is_finished(task) || !request.reopen {
        refuse_lost_claim(caller, task)?;
    }
    if task.status != to {
        check_move(view, caller, task, &to, request, reason.is_some())?;
    } else if reason.is_none() || !to.is(Status::BLOCKED) {
        return Ok(Decision::default());
    }
    // Nobody would be told, and what depends on the task would go on without it.
    let has_added_it = task.facts.first().is_some_and(|added| added.session == caller.session);
    if to.is(Status::CANCELLED) && found.was_started && caller.is_an_agent() && !has_added_it {
        let error = Error::refused(format!("a started agent did not add {id}, so it cannot cancel it"));
        return Err(
            error.advise("say why it should go, for a person to decide, with {}", [NextStep::Block(id.clone())])
        );
    }
    let (mut overridden, mut warnings) = (Vec::new(), Vec::new());
    if states.closes(&to) {
        // A finished task shows no gate that came later, and a cancelled one has met none.
        let mut open = task.clone();
        (open.record.status, open.record.completed_at) = (Status::known(Status::IN_PROGRESS), None);
        if request.force {
            overridden = unmet_closing_gates(view, &open).into_iter().map(|gate| gate.detail).collect();
            if !overridden.is_empty() {
                refuse_force(caller, task, found.was_started)?;
            }
            warnings.extend(overridden.iter().map(|gate| format!("overridden: {gate}")));
        } else {
            refuse_unmet_gates(view, &open, &to)?;
            refuse_empty_on_its_word(view, caller, task)?;
            let seen = task.sighting().map(|seen| seen.fact).filter(|seen| seen.landed_at().is_some());
            warnings.extend(seen.filter(|seen| seen.forge_commit.as_ref().is_some_and(|it| !it.fetched)).map(|seen| {
                format!("this clone lacks the merge; run git pull on {} before you build on it", seen.trunk_name())
            }));
            let left = Some(task.uncommitted_paths()).filter(|paths| !paths.is_empty());
            warnings
                .extend(left.map(|paths| format!("uncommitted files are left behind: {}", text::abridged(paths, 5))));
        }
    }
    let unmet = Vec::from_iter(Holds { blocked_above: None, ..view.holds(task) }.all());
    if to.is(Status::IN_PROGRESS) && !unmet.is_empty() {
        warnings.push(format!("{id} cannot close until {} is finished", text::abridged(&unmet, 5)));
    }
    if !found.dependants.is_empty() {
        warnings.push(format!(
            "{} no longer waits for {id}, and goes on without its work",
            text::abridged(&found.dependants, 10)
        ));
    }
    let finished = states.is_terminal(&to);
    if finished {
        warnings.extend(task.handbacks_lost_by_finishing(caller.role.as_ref()));
    }
    let tells_holder = to.is(Status::CANCELLED) && task.claimant.is_some() && is_anothers(caller, task);
    let (from_status, outset, commit_sha) = (task.status.clone(), found.outset.map(Box::new), found.commit);
    let transition =
        Transition { from_status, to_status: to, finished, reason, commit_sha, overridden, outset, tells_holder };
    Ok(Decision { events: vec![Event::StatusChanged(transition.into())], warnings })
}
