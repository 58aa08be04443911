//! A session as a wait: the coordinator's news when it has gone quiet, or died, on unfinished work.

use fairway_model::sessions::SessionEnd;
use fairway_model::wakes::NewsKind;
use fairway_model::{Event, NextStep, Occasion, Party, Recorded, Subject, WaitId};
use fairway_state::{Presence, Task, View};

use super::{Action, Wait, WaitKind, WaitState};
use crate::liveness::{SessionState, session_stale_at, session_state};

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
    (row.task_id, row.waiting_on, row.wake_when) = (session.task_id.clone(), id.to_string(), "provider_session_stale");
    (row.since, row.next_actor) = (presence.last_seen.at, party.clone().into());
    row.expire(session_stale_at(view, presence), "sessions.stale_after");
    let state = session_state(view, presence)?;
    let status = session.task_id.as_ref().and_then(|id| view.world.status_of(id));
    let on_open_work = status.is_some_and(|status| !view.config.states.is_terminal(status));
    if let Some(end) = &presence.ended {
        let task = view.task(session.task_id.as_ref()?).ok().filter(|_| on_open_work)?;
        if !was_left_behind(view, task, party, presence, end) {
            return None;
        }
        let reason = format!("session {id} is over: {}", end.reason.as_deref().unwrap_or(end.status.as_str()));
        let (action, command) = match task.author_party() == *party {
            true => (Action::TakeOverClaim, NextStep::TakeOver(task.id().clone())),
            false => (Action::InspectSession, NextStep::Why(task.id().clone())),
        };
        row.since = end.created_at;
        row.advise(action, reason, Some(command));
    } else if state == SessionState::Stale && on_open_work {
        let reason = format!("session {id} has been quiet since {}", presence.last_seen.at);
        row.since = row.expires_at.unwrap_or(row.since);
        row.advise(Action::InspectSession, reason, Some(NextStep::ReconcileSessions));
    } else {
        // Nobody waits on a session that is at work, or that left nothing undone.
        let settled = if state == SessionState::Stale { WaitState::Stale } else { WaitState::Pending };
        row.settle(settled, format!("session {id} is {state}"));
        return Some(row);
    }
    // Going quiet, and then being ended for it, is one piece of news.
    row.state = WaitState::Stale;
    row.fire(NewsKind::Stale, Occasion::Stale { fact: presence.last_seen.seq }, Party::coordinator());
    Some(row)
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
