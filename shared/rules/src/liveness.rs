//! When a session or a track's memory has been quiet for too long.

use fairway_model::config::after;
use fairway_model::sessions::SessionStatus;
use fairway_model::{Time, vocabulary};
use fairway_state::{Presence, View};

use crate::reach::Address;

pub fn memory_stale_at(view: View<'_>, refreshed_at: Time) -> Option<Time> {
    after(refreshed_at, view.config.coordinator.memory_stale_after)
}

vocabulary! {
    pub enum SessionState("session state") {
        Stale = "stale",
        MissingProof = "missing_proof",
        Working = "working",
        Parked = "parked",
        Complete = "complete",
    }
}

pub fn session_stale_at<'a>(view: View<'a>, presence: &Presence) -> Option<Time> {
    let session = presence.live_session()?;
    let listening_until = presence.parks.iter().map(|park| park.listening_until).max();
    let of_role = || view.config.target_for(session.role.as_str()).map(Address::from);
    let can_be_woken = || Address::of_session(session).or_else(of_role).is_some_and(|to| to.has_transport());
    if listening_until.is_some() && can_be_woken() {
        return None;
    }
    // One that only its own asking reaches is quiet from when it stops asking.
    let quiet_from = presence.last_seen.at.max(listening_until.unwrap_or_default());
    after(quiet_from, view.config.sessions.stale_after).max(session.manual_until)
}

pub fn session_state<'a>(view: View<'a>, presence: &Presence) -> Option<SessionState> {
    let session = presence.session.as_ref()?;
    let backed = session.pid.is_some()
        || session.pane.is_some()
        || session.thread.is_some()
        || session.automation_id.is_some()
        || session.external_run_id.is_some()
        || session.manual_until.is_some_and(|until| view.now < until)
        || presence.last_seen.seq > presence.registered.seq;
    let proof_due = after(presence.registered.at, view.config.coordinator.checkpoint_stale_after);
    Some(match &presence.ended {
        Some(end) if end.status == SessionStatus::Stale => SessionState::Stale,
        Some(_) => SessionState::Complete,
        None if view.has_passed(session_stale_at(view, presence)) => SessionState::Stale,
        None if !presence.parks.is_empty() => SessionState::Parked,
        None if !backed && view.has_passed(proof_due) => SessionState::MissingProof,
        None => SessionState::Working,
    })
}
