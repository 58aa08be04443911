//! What state a session is in, and when it or a track's memory has been quiet for too long.

use fairway_model::config::after;
use fairway_model::sessions::{Doing, ParkReason, Registration, SessionStatus, Thread};
use fairway_model::{Party, Role, Span, Status, Time, vocabulary};
use fairway_state::{Presence, Round, Task, View};

use crate::reach::Address;

pub fn memory_stale_at(view: View<'_>, refreshed_at: Time) -> Option<Time> {
    after(refreshed_at, view.config.coordinator.memory_stale_after)
}

/// The pause after a first failed turn. Each further failure makes it four times as long.
const FIRST_REST: Span = Span::seconds(10);
const LONGEST_REST: Span = Span::seconds(30 * 60);
/// After this many failed turns in a row, waiting is unlikely to be enough.
pub(crate) const FAILURES_BEFORE_A_PERSON: u32 = 3;

vocabulary! {
    /// Most urgent first.
    pub enum SessionState("session state") {
        AtPrompt = "at_prompt",
        Failed = "failed",
        Gone = "gone",
        Stale = "stale",
        OutOfUsage = "out_of_usage",
        MissingProof = "missing_proof",
        Interrupted = "interrupted",
        Working = "working",
        Parked = "parked",
        Idle = "idle",
        Complete = "complete",
    }
}

impl SessionState {
    /// It went quiet or died, without saying so.
    pub fn is_lost(self) -> bool {
        matches!(self, Self::Stale | Self::Gone)
    }
}

/// A session with no role is somebody's own conversation, and is never handed work.
pub fn has_role(session: &Registration) -> bool {
    session.role != Role::agent()
}

/// The unfinished tasks that a session has claimed.
pub fn tasks_held_by<'a>(view: View<'a>, party: &Party) -> impl Iterator<Item = &'a Task> {
    let ids =
        view.presence(party).and_then(|presence| presence.session.as_ref()).into_iter().flat_map(Registration::tasks);
    ids.filter_map(move |id| view.find_task(id))
        .filter(move |task| !view.is_finished(task) && task.author_party() == *party)
}

/// Whether it is in progress, and no reviewer has it.
pub fn is_in_hand(task: &Task) -> bool {
    let is_asked = |round: &Round| round.clock().is_some() && round.verdict.is_none() && round.withdrawn.is_none();
    task.status.is(Status::IN_PROGRESS) && !task.rounds.values().any(|round| is_asked(round))
}

/// When a session whose turn failed is tried again.
pub fn rest_ends(presence: &Presence) -> Option<Time> {
    let activity = presence.activity.as_ref().filter(|activity| activity.doing.is_failure())?;
    let failures = activity.failing.map_or(1, |failing| failing.turns as usize);
    Some(rest_after(failures, activity.created_at, activity.resets_at))
}

/// When to try again after this many failures in a row, the last of them at `failed_at`.
pub(crate) fn rest_after(failures: usize, failed_at: Time, resets_at: Option<Time>) -> Time {
    let pause = Span::from_millis(FIRST_REST.millis() << (2 * failures.saturating_sub(1).min(10))).min(LONGEST_REST);
    resets_at.filter(|&reset| reset > failed_at).unwrap_or(failed_at + pause)
}

/// Whether a wake now would only meet the same failure.
pub fn is_resting(view: View<'_>, presence: &Presence) -> bool {
    rest_ends(presence).is_some_and(|end| !view.has_passed(end))
}

/// Whether its last turn failed on Fairway's work. A `headless` agent's role does not show that, but a task does.
pub fn is_resumed_after_failure(view: View<'_>, party: &Party, headless: bool) -> bool {
    let failed = view.presence(party).and_then(Presence::doing).is_some_and(Doing::is_failure);
    failed
        && (!headless && view.live_session(party).is_some_and(has_role) || tasks_held_by(view, party).next().is_some())
}

/// Whether the agent at `thread` is between turns, with no hook listening for it.
pub fn is_deaf(view: View<'_>, thread: &Thread) -> bool {
    view.sessions().filter(|(.., session)| session.thread.as_ref() == Some(thread)).any(|(_, presence, _)| {
        let is_between_turns = presence.doing().is_some_and(|doing| !doing.is_mid_turn());
        is_between_turns
            && presence.ended.is_none()
            && presence.parks.iter().all(|park| view.has_passed(park.listening_until))
    })
}

pub fn session_stale_at(view: View<'_>, presence: &Presence) -> Option<Time> {
    let session = presence.live_session().filter(|_| presence.doing() != Some(Doing::AtPrompt))?;
    // Nothing will wake an idle agent to finish a task that it has put down.
    let has_put_work_down = || session.tasks().filter_map(|id| view.find_task(id)).any(is_in_hand);
    let parks = presence.current_parks().filter(|park| park.reason != ParkReason::Idle || !has_put_work_down());
    let listening_until = parks.map(|park| park.listening_until).max();
    let of_role = || view.config.target_for(session.role.as_str()).map(Address::from);
    let can_be_woken = || Address::of_session(session).or_else(of_role).is_some_and(|to| to.has_transport());
    if listening_until.is_some() && can_be_woken() {
        return None;
    }
    // One that only its own asking reaches is quiet from when it stops asking.
    let quiet_from = presence.last_sign().max(listening_until.max(rest_ends(presence)).unwrap_or_default());
    after(quiet_from, view.config.sessions.stale_after).max(session.manual_until)
}

pub fn session_state<'a>(view: View<'a>, presence: &Presence) -> Option<SessionState> {
    let session = presence.session.as_ref()?;
    let backed = session.pid.is_some()
        || session.pane.is_some()
        || session.thread.is_some()
        || session.automation_id.is_some()
        || session.external_run_id.is_some()
        || session.manual_until.is_some_and(|until| !view.has_passed(until))
        || presence.last_seen.seq > presence.registered.seq;
    let proof_due = after(presence.registered.at, view.config.coordinator.checkpoint_stale_after);
    let parked_for = presence.current_parks().map(|park| park.reason).min();
    // Without a hook for the start of a turn, only what the session records shows one.
    let has_acted_since = presence.activity.as_ref().is_some_and(|activity| presence.last_seen.seq > activity.id);
    Some(match (presence.ended.as_ref().map(|end| end.status), presence.doing(), parked_for) {
        (Some(SessionStatus::Stale), ..) if presence.exited.is_some() => SessionState::Gone,
        (Some(SessionStatus::Stale), ..) => SessionState::Stale,
        (Some(SessionStatus::Failed), ..) => SessionState::Failed,
        (Some(_), ..) => SessionState::Complete,
        _ if view.has_passed(session_stale_at(view, presence)) => SessionState::Stale,
        (_, Some(Doing::AtPrompt), _) => SessionState::AtPrompt,
        (_, Some(Doing::OutOfUsage), _) => SessionState::OutOfUsage,
        (_, Some(Doing::Failed), _) => SessionState::Failed,
        (_, Some(Doing::Interrupted), _) => SessionState::Interrupted,
        (.., Some(ParkReason::Asked | ParkReason::Waiting)) => SessionState::Parked,
        (.., Some(ParkReason::Idle)) => SessionState::Idle,
        (_, Some(Doing::Idle), None) if !has_acted_since => SessionState::Idle,
        (_, None, None) if !backed && view.has_passed(proof_due) => SessionState::MissingProof,
        (_, Some(Doing::Idle | Doing::Working) | None, None) => SessionState::Working,
    })
}
