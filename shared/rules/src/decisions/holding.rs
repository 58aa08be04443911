//! Who may move a task, and where to.

use fairway_model::{Caller, Error, Event, NextStep, Result, Role, Status, text};
use fairway_state::{Task, View};

pub(super) fn check_transition(view: View<'_>, task: &Task, to: &Status) -> Result<()> {
    let states = &view.config.states;
    if states.permits(&task.status, to) {
        return Ok(());
    }
    let onward: Vec<_> = states.allowed.iter().filter(|next| states.permits(&task.status, next)).collect();
    Err(Error::refused(format!("[states] transitions does not let {} go from {} to {to}", task.id(), task.status))
        .hint(format!("from {} it can go to: {}", task.status, text::listed(onward))))
}

/// Refuses a caller whose claim someone else has ended. The coordinator acts on others' tasks anyway.
pub(super) fn refuse_lost_claim(caller: &Caller, task: &Task) -> Result<()> {
    let Some(loss) = task.claim_lost_by(caller).filter(|_| caller.role != Some(Role::coordinator())) else {
        return Ok(());
    };
    let (how, reason) = match &loss.event {
        Event::Claimed(claim) => ("took it over", claim.reason.as_deref()),
        Event::StatusChanged(change) => ("released it", change.reason.as_deref()),
        _ => ("took it", None),
    };
    let reason = reason.map(|reason| format!(" ({})", text::excerpt(reason, 200))).unwrap_or_default();
    let error = Error::conflict(format!("you no longer hold {}: {} {how}{reason}", task.id(), loss.party().name()));
    Err(error.advise("stop work on it, and take other work with {}", [NextStep::ClaimNext]))
}

/// Nobody watches a started agent, so nobody would know that the task had gone on.
pub(super) fn refuse_lifting_a_block(caller: &Caller, task: &Task) -> Result<()> {
    let was_started = caller.session.as_ref().is_some_and(|session| task.run_of(session).is_some());
    if was_started && caller.is_an_agent() && task.is_blocked_by_another() {
        let error = Error::refused(format!("someone else has blocked {}, so a person unblocks it", task.id()));
        return Err(error.hint("end your turn; an agent is started once it is unblocked"));
    }
    Ok(())
}

/// The error for a task that is finished. Whoever was working on a cancelled one is told why, and not to reopen it.
pub(super) fn finished(task: &Task, status: Status) -> Error {
    let reopen = NextStep::Reopen { task: task.id().clone(), status };
    match task.cancellation() {
        Some((who, Some(reason))) => {
            Error::refused(format!("{} is cancelled, by {}: {}", task.id(), who.name(), text::excerpt(reason, 200)))
                .advise(
                    "take other work with {}; if it is wanted again, reopen it with {}",
                    [NextStep::ClaimNext, reopen],
                )
        }
        _ => Error::refused(format!("{} is {}", task.id(), task.status)).advise("reopen it with {}", [reopen]),
    }
}
