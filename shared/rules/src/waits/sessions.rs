//! A session as a wait: when it needs a person, has failed a turn, or has gone quiet or died on unfinished work.

use fairway_model::sessions::{Activity, Doing, SessionEnd};
use fairway_model::wakes::NewsKind;
use fairway_model::{Event, NextStep, Occasion, Party, Recorded, Span, Stamp, Subject, WaitId};
use fairway_state::{Presence, Task, View};

use super::{Action, Cause, Wait, WaitKind, WaitState};
use crate::liveness::{
    FAILURES_BEFORE_A_PERSON, SessionState, has_role, is_in_hand, is_resumed_after_failure, rest_ends,
    session_stale_at, session_state, tasks_held_by,
};

/// A person who is at the keyboard answers a prompt within this, and need not be told of it.
const PROMPT_GRACE: Span = Span::seconds(4);

pub(super) fn session_wait(view: View<'_>, party: &Party, presence: &Presence) -> Option<Wait> {
    let (Party::Session(id), Some(session)) = (party, &presence.session) else { return None };
    let subject = Subject::Party(party.clone());
    let mut row = Wait::new(
        WaitId::Session(id.clone()),
        WaitKind::ProviderSession,
        subject,
        Party::coordinator(),
        session.started_at,
    );
    let is_open = |id: &&_| view.status_of(id).is_some_and(|status| !view.config.states.is_terminal(status));
    let open_task = session.tasks().find(is_open);
    (row.task_id, row.waiting_on) = (open_task.or(session.task_id.as_ref()).cloned(), id.to_string());
    (row.since, row.next_actor, row.wake_when) =
        (presence.last_seen.at, party.clone().into(), "provider_session_stale");
    row.expire(session_stale_at(view, presence), "sessions.stale_after");
    let state = session_state(view, presence)?;
    let activity = presence.activity.as_ref();
    if session.started_for.is_some() {
        // What becomes of a started agent is its task's news.
        row.settle(WaitState::Pending, format!("session {id} is {state}"));
        return presence.ended.is_none().then_some(row);
    } else if let Some(end) = &presence.ended {
        let task = view.find_task(session.task_id.as_ref().filter(is_open)?)?;
        return was_left_behind(view, task, party, presence, end).then(|| left_behind(row, task, party, presence));
    } else if state == SessionState::Stale && open_task.is_some() {
        let reason = format!("session {id} has been quiet since {}", presence.last_sign());
        (row.state, row.since) = (WaitState::Stale, row.expires_at.unwrap_or(row.since));
        row.advise(Action::InspectSession, reason, Some(NextStep::ReconcileSessions));
        row.fire(NewsKind::Stale, Occasion::Stale { fact: presence.last_seen.seq }, Party::coordinator());
    } else if let Some(prompt) = activity.filter(|activity| activity.doing == Doing::AtPrompt)
        && (has_role(session) || tasks_held_by(view, party).next().is_some())
    {
        at_prompt(view, &mut row, prompt.stamp());
    } else if let Some(failure) = activity.filter(|_| is_resumed_after_failure(view, party, presence.exited.is_some()))
    {
        after_failure(view, &mut row, party, presence, failure);
    } else {
        // Nobody waits on a session that is at work, or that left nothing undone.
        let settled = if state == SessionState::Stale { WaitState::Stale } else { WaitState::Pending };
        row.settle(settled, format!("session {id} is {state}"));
    }
    Some(row)
}

fn at_prompt(view: View<'_>, row: &mut Wait, prompt: Stamp) {
    let reason = format!("session {} asks for permission, in its own terminal", row.waiting_on);
    (row.state, row.since, row.wake_when) = (WaitState::Ready, prompt.at, "a permission prompt");
    row.next_actor = Party::Escalation.into();
    row.advise(Action::AnswerPrompt, reason, None);
    if view.has_passed(prompt.at + PROMPT_GRACE) {
        row.fire(NewsKind::AtPrompt, Occasion::AtPrompt { fact: prompt.seq }, Party::Escalation);
    }
}

/// The session is told to go on when its rest is over, and a person if that keeps failing.
fn after_failure(view: View<'_>, row: &mut Wait, party: &Party, presence: &Presence, failure: &Recorded<Activity>) {
    let (id, retry_at) = (party.name(), rest_ends(presence).unwrap_or(failure.created_at));
    let reason = match (failure.doing, failure.resets_at) {
        (Doing::OutOfUsage, Some(reset)) => format!("session {id} is out of usage until {reset}"),
        (Doing::OutOfUsage, None) => format!("session {id} is out of usage, and is tried again at {retry_at}"),
        _ => format!("the last turn of session {id} failed, and it is tried again at {retry_at}"),
    };
    (row.since, row.wake_when) = (failure.created_at, "a failed turn can be tried again");
    row.task_id = tasks_held_by(view, party).next().map(|task| task.id().clone());
    let check = row.task_id.clone().map_or(NextStep::ALL_WAITS, NextStep::Why);
    row.advise(Action::ResumeTurn, reason, Some(check.after("go on with what your failed turn was doing")));
    if view.has_passed(retry_at) {
        row.state = WaitState::Ready;
        row.fire(NewsKind::Ready, Occasion::CameTrue { fact: failure.id }, party.clone());
    }
    let will_pass = failure.resets_at.is_some_and(|reset| reset > failure.created_at);
    if let Some(failing) = failure.failing.filter(|failing| failing.turns >= FAILURES_BEFORE_A_PERSON && !will_pass) {
        let key = row.wait_id.key(Occasion::TurnsFailing { fact: failing.since });
        row.causes.push(Cause { key, kind: NewsKind::TurnsFailing, actor: Some(Party::Escalation) });
        row.state = WaitState::Stale;
    }
}

fn left_behind(mut row: Wait, task: &Task, party: &Party, presence: &Presence) -> Wait {
    let (id, end) = (party.name(), presence.ended.as_ref());
    let reason = match end {
        Some(end) => format!("session {id} is over: {}", end.reason.as_deref().unwrap_or(end.status.as_str())),
        None => format!("session {id} exited in the middle of {}, to wait for news of another task", task.id()),
    };
    let (action, command) = match task.author_party() == *party {
        true => (Action::TakeOverClaim, NextStep::TakeOver(task.id().clone())),
        false => (Action::InspectSession, NextStep::Why(task.id().clone())),
    };
    row.since = end.map(|end| end.created_at).or(presence.exited.map(|exit| exit.at)).unwrap_or(row.since);
    row.advise(action, reason, Some(command));
    // Going quiet, and then being ended for it, is one piece of news.
    row.state = WaitState::Stale;
    row.fire(NewsKind::Stale, Occasion::Stale { fact: presence.last_seen.seq }, Party::coordinator());
    row
}

/// The row of a task that its session left in progress, where the session's own row is about something else.
pub(super) fn abandoned_row(view: View<'_>, task: &Task) -> Option<Wait> {
    let party = Party::Session(task.author_session.clone().filter(|_| is_in_hand(task) && !task.has_started_author())?);
    let presence = view.presence(&party)?;
    let session = presence.session.as_ref().filter(|session| session.tasks().any(|held| held == task.id()))?;
    let is_abandoned = match (&presence.ended, presence.exited) {
        (Some(end), _) => {
            session.task_id.as_ref() != Some(task.id()) && was_left_behind(view, task, &party, presence, end)
        }
        (None, Some(exit)) => {
            let is_awaited = task.mailbox.has_untold_waits()
                || !task.monitors.is_empty()
                || task.rounds.values().any(|round| round.verdict.is_some());
            let is_retried = presence.doing().is_some_and(Doing::is_failure);
            task.last_activity.seq < exit.seq && session.tasks().nth(1).is_some() && !is_awaited && !is_retried
        }
        (None, None) => false,
    };
    is_abandoned.then(|| {
        let (id, kind) = (WaitId::Abandoned(task.id().clone()), WaitKind::ProviderSession);
        let mut row = Wait::new(id, kind, task.id().into(), Party::coordinator(), session.started_at);
        (row.waiting_on, row.wake_when) = (party.name().into(), "provider_session_stale");
        left_behind(row, task, &party, presence)
    })
}

/// Whether the session died on `task`, and nobody has taken its place or decided the task's status since.
fn was_left_behind(
    view: View<'_>,
    task: &Task,
    party: &Party,
    presence: &Presence,
    end: &Recorded<SessionEnd>,
) -> bool {
    let claim = task.facts.iter().rfind(|fact| matches!(fact.event, Event::Claimed { .. }));
    let taken_over = claim.is_some_and(|claim| {
        let by_another_session = claim.session.is_some() && claim.party() != *party;
        claim.seq > end.id || claim.seq > presence.registered.seq && by_another_session
    });
    let replaced = view
        .sessions_attached(task.id())
        .any(|(_, other, _)| other.role() == presence.role() && other.registered.seq > presence.last_seen.seq);
    let moved_on = presence.last_seen.seq.max(task.status_since.seq) > end.id;
    presence.can_be_news() && !(taken_over || replaced || moved_on)
}
