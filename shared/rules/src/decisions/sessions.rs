//! What follows from an agent's turn beginning or ending, and from its exit.

use fairway_model::sessions::{Activity, Doing, Failing, Focus, Park, ParkReason, SessionEnd, SessionStatus};
use fairway_model::{Event, Party, SessionId, Span, Subject, Time, text};
use fairway_state::{Presence, View};

use crate::liveness::{has_role, is_in_hand, is_resumed_after_failure, tasks_held_by};
use crate::wakes::is_kept_waiting;

/// The facts that say the session is now `doing` this. A turn that failed has not had the news that it was woken with.
pub fn change_activity(view: View<'_>, id: &SessionId, doing: Doing, resets_at: Option<Time>) -> Vec<(Subject, Event)> {
    let Some(presence) =
        view.presence(&Party::Session(id.clone())).filter(|presence| presence.live_session().is_some())
    else {
        return Vec::new();
    };
    if says_nothing_new(view, presence, doing) {
        return Vec::new();
    }
    let before = presence.activity.as_ref().and_then(|activity| activity.failing);
    let failing = match doing {
        Doing::Idle => None,
        Doing::Working | Doing::AtPrompt | Doing::Interrupted => before,
        Doing::Failed | Doing::OutOfUsage => Some(match before {
            Some(before) => Failing { turns: before.turns + 1, ..before },
            None => Failing { turns: 1, since: view.head() + 1 },
        }),
    };
    let unheard = presence.woken_by.iter().filter(|_| doing.is_failure());
    let unheard = unheard.map(|woken| (woken.subject.clone(), Event::Unheard { wake: woken.wake }));
    [(id.into(), Event::Activity(Activity { doing, resets_at, failing }.into()))].into_iter().chain(unheard).collect()
}

/// A long turn is recorded again now and then, so that it does not pass for silence.
pub fn says_nothing_new(view: View<'_>, presence: &Presence, doing: Doing) -> bool {
    let Some(activity) = presence.activity.as_ref().filter(|activity| activity.doing == doing) else { return false };
    let half_the_limit = Span::from_millis(view.config.sessions.stale_after.millis() / 2);
    let is_due = half_the_limit > Span::ZERO && view.has_passed(presence.last_sign() + half_the_limit);
    match doing {
        Doing::Working => !is_due && presence.parks.iter().all(|park| park.id < activity.id),
        Doing::Idle => presence.last_seen.seq < activity.id && presence.woken_by.is_empty(),
        Doing::Failed | Doing::OutOfUsage => presence.woken_by.is_empty(),
        Doing::AtPrompt | Doing::Interrupted => true,
    }
}

/// How a session is parked between turns. With none, it has nothing to hear of.
///
/// One that is `headless` was started for one job, so it stays only for news of that.
pub fn park_between_turns(view: View<'_>, id: &SessionId, headless: bool) -> Option<Park> {
    let party = Party::Session(id.clone());
    // A started agent exits, which makes room for the next.
    let session = view.live_session(&party).filter(|session| session.started_for.is_none())?;
    let waits = is_kept_waiting(view, &party, Some(&session.role)) || is_resumed_after_failure(view, &party, headless);
    let takes_work = has_role(session) && !headless;
    (waits || takes_work).then(|| Park {
        focus: Focus::Mine,
        role: Some(session.role.clone()),
        listening_until: view.now,
        reason: if waits { ParkReason::Waiting } else { ParkReason::Idle },
        takes_work,
    })
}

/// The agent has exited. A session that is kept waiting stays parked, so that the watcher can resume its thread.
/// One that was `cleared` has a successor in the same process, which takes its news by having its role.
pub fn leave(view: View<'_>, id: &SessionId, cleared: bool) -> Vec<Event> {
    let party = Party::Session(id.clone());
    // The watcher ends a started session, once its process has really gone.
    let Some(session) = view.live_session(&party).filter(|it| it.started_for.is_none()) else { return Vec::new() };
    let ended = |status, reason| Event::SessionEnded(SessionEnd { status, reason, exit_code: None }.into());
    let in_hand: Vec<_> = tasks_held_by(view, &party).filter(|task| is_in_hand(task)).map(|task| task.id()).collect();
    let exited = |task_id: Option<&_>| Event::ProcessExited { task_id: task_id.cloned() };
    match (park_between_turns(view, id, true), in_hand.first()) {
        _ if cleared => vec![ended(SessionStatus::Ended, None)],
        (Some(park), _) => vec![Event::Parked(park.into()), exited(session.task_id.as_ref())],
        // Nothing else would ever move those tasks on, so this is news for the coordinator.
        (None, Some(&first)) => {
            let reason = format!("it exited in the middle of {}", text::abridged(&in_hand, 5));
            vec![exited(Some(first)), ended(SessionStatus::Stale, Some(reason))]
        }
        (None, None) => vec![ended(SessionStatus::Ended, None)],
    }
}

/// Ends the party's parks on finished tasks, but for those in which it is still listening.
pub fn end_parks_on_finished(view: View<'_>, party: &Party) -> Vec<Event> {
    let is_finished = |id| view.status_of(id).is_some_and(|status| view.config.states.is_terminal(status));
    let parks = view.presence(party).into_iter().flat_map(|presence| &presence.parks);
    let over =
        parks.filter(|park| park.focus.task_id().is_some_and(is_finished) && view.has_passed(park.listening_until));
    over.map(|park| Event::Unparked { park: park.id }).collect()
}
