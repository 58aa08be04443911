//! Sessions as they are shown.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Focus, Park, Presence, Registration, SessionStatus};
use crate::config::after;
use crate::wakes::Address;
use crate::{Party, Recorded, SessionId, TaskId, Time, View};

vocabulary! {
    pub enum SessionState("session state") {
        Stale = "stale",
        MissingProof = "missing_proof",
        Working = "working",
        Parked = "parked",
        Complete = "complete",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct SessionRow {
    pub id: SessionId,
    pub state: SessionState,
    #[serde(flatten)]
    pub registration: Registration,
    pub last_heartbeat_at: Time,
    /// When it is, or became, too quiet.
    pub stale_at: Option<Time>,
    pub ended_at: Option<Time>,
    pub end_reason: Option<String>,
    pub exit_code: Option<i64>,
    pub parked: Vec<ParkedState>,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct ParkedState {
    pub party: Party,
    /// Always `wait_blocking`.
    pub provider_state: &'static str,
    pub task_id: Option<TaskId>,
    pub wait_ids: Vec<String>,
    pub wake_condition: String,
    pub next_action: String,
    pub since: Time,
    /// Whether it is still asking for news itself, and so needs no watcher.
    pub listening: bool,
}

impl<'a> View<'a> {
    pub fn session_stale_at(&self, presence: &Presence) -> Option<Time> {
        let session = presence.live_session()?;
        let listening_until = presence.parks.iter().map(|park| park.listening_until).max();
        let of_role = || self.config.target_for(session.role.as_str()).map(Address::from);
        let can_be_woken = || Address::of_session(session).or_else(of_role).is_some_and(|to| to.has_transport());
        if listening_until.is_some() && can_be_woken() {
            return None;
        }
        // One that only its own asking reaches is quiet from when it stops asking.
        let quiet_from = presence.last_seen.at.max(listening_until.unwrap_or_default());
        after(quiet_from, self.config.sessions.stale_after).max(session.manual_until)
    }

    pub fn session_state(&self, presence: &Presence) -> Option<SessionState> {
        let session = presence.session.as_ref()?;
        let backed = session.pid.is_some()
            || session.pane.is_some()
            || session.thread.is_some()
            || session.automation_id.is_some()
            || session.external_run_id.is_some()
            || session.manual_until.is_some_and(|until| self.now < until)
            || presence.last_seen.seq > presence.registered.seq;
        let proof_due = after(presence.registered.at, self.config.coordinator.checkpoint_stale_after);
        Some(match &presence.ended {
            Some(end) if end.status == SessionStatus::Stale => SessionState::Stale,
            Some(_) => SessionState::Complete,
            None if self.has_passed(self.session_stale_at(presence)) => SessionState::Stale,
            None if !presence.parks.is_empty() => SessionState::Parked,
            None if !backed && self.has_passed(proof_due) => SessionState::MissingProof,
            None => SessionState::Working,
        })
    }

    /// Every registered session in the world, ended ones too.
    pub fn sessions(&self) -> impl Iterator<Item = (&'a SessionId, &'a Presence, &'a Registration)> + use<'a> {
        self.world.parties.iter().filter_map(|(party, presence)| match party {
            Party::Session(id) => Some((id, presence, presence.session.as_ref()?)),
            Party::Role(_) | Party::User(_) | Party::Escalation => None,
        })
    }

    pub fn session_row(&self, id: &SessionId) -> Option<SessionRow> {
        let party = Party::Session(id.clone());
        let presence = self.world.parties.get(&party)?;
        let (mut registration, end) = (presence.session.clone()?, presence.ended.as_ref());
        registration.status = end.map_or(registration.status, |end| end.status);
        Some(SessionRow {
            id: id.clone(),
            state: self.session_state(presence)?,
            registration,
            last_heartbeat_at: presence.last_seen.at,
            stale_at: self.session_stale_at(presence),
            ended_at: end.map(|end| end.created_at),
            end_reason: end.and_then(|end| end.reason.clone()),
            exit_code: end.and_then(|end| end.exit_code),
            parked: presence.parks.iter().map(|park| self.parked_state(&party, park)).collect(),
        })
    }

    /// With `all`, the ended sessions that the world holds too.
    pub fn session_rows(&self, all: bool) -> Vec<SessionRow> {
        let shown = self.sessions().filter(|(_, presence, _)| all || presence.ended.is_none());
        shown.filter_map(|(id, ..)| self.session_row(id)).collect()
    }

    pub fn sessions_on(&self, task: &TaskId) -> impl Iterator<Item = SessionRow> {
        self.sessions_attached(task).filter_map(|(id, ..)| self.session_row(id))
    }

    /// Every park, with its party.
    pub fn parks(&self) -> impl Iterator<Item = (&'a Party, &'a Recorded<Park>)> + use<'a> {
        self.world.parties.iter().flat_map(|(party, presence)| presence.parks.iter().map(move |park| (party, park)))
    }

    pub fn parked_state(&self, party: &Party, park: &Recorded<Park>) -> ParkedState {
        let task_id = park.focus.task_id();
        let wait_ids = match &park.focus {
            Focus::Wait { wait_id, .. } => vec![wait_id.clone()],
            Focus::Task(id) => {
                self.waits_of(&id.into()).into_iter().filter(|wait| !wait.settled).map(|wait| wait.wait_id).collect()
            }
            Focus::Mine | Focus::Track(_) | Focus::Domain(_) => Vec::new(),
        };
        ParkedState {
            party: party.clone(),
            provider_state: "wait_blocking",
            task_id: task_id.cloned(),
            wait_ids,
            wake_condition: format!("news of {}", park.focus),
            next_action: task_id.map_or("fairway wait list".into(), |id| format!("fairway why {id}")),
            since: park.created_at,
            listening: self.now < park.listening_until,
        }
    }
}
