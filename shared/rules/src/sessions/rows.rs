//! Sessions as they are shown.

use fairway_model::sessions::{Focus, Park, Registration};
use fairway_model::{NextStep, Party, Recorded, SessionId, TaskId, Time, WaitId};
use fairway_state::View;
use schemars::JsonSchema;
use serde::Serialize;

use crate::liveness::{SessionState, rest_ends, session_stale_at, session_state, tasks_held_by};
use crate::waits::waits_of;

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct SessionRow {
    pub id: SessionId,
    pub state: SessionState,
    #[serde(flatten)]
    pub registration: Registration,
    /// The unfinished tasks that it has claimed, the newest first.
    pub tasks: Vec<TaskId>,
    pub last_heartbeat_at: Time,
    /// When its usage limit resets, if it is out of usage and was told.
    pub resets_at: Option<Time>,
    /// When its failed turn can be tried again.
    pub retry_at: Option<Time>,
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
    pub wait_ids: Vec<WaitId>,
    pub wake_condition: String,
    pub next_action: String,
    pub since: Time,
    /// Whether it is still asking for news itself, and so needs no watcher.
    pub listening: bool,
}

impl SessionRow {
    /// What its state leaves unsaid.
    pub fn detail(&self) -> Option<String> {
        match (self.state, self.resets_at, self.retry_at) {
            (SessionState::AtPrompt, ..) => Some("a person's answer to its permission prompt".into()),
            (SessionState::OutOfUsage, Some(reset), _) => Some(format!("its usage limit to reset, at {reset}")),
            (SessionState::Gone, ..) => {
                self.end_reason.as_ref().map(|reason| format!("nothing; it ended as stale: {reason}"))
            }
            (.., Some(retry)) => Some(format!("another try, at {retry}")),
            _ => None,
        }
    }
}

pub fn session_row<'a>(view: View<'a>, id: &SessionId) -> Option<SessionRow> {
    let party = Party::Session(id.clone());
    let presence = view.presence(&party)?;
    let (mut registration, end) = (presence.session.clone()?, presence.ended.as_ref());
    registration.status = end.map_or(registration.status, |end| end.status);
    Some(SessionRow {
        id: id.clone(),
        state: session_state(view, presence)?,
        registration,
        tasks: tasks_held_by(view, &party).map(|task| task.id().clone()).collect(),
        last_heartbeat_at: presence.last_sign(),
        resets_at: presence.activity.as_ref().filter(|_| end.is_none()).and_then(|activity| activity.resets_at),
        retry_at: rest_ends(presence).filter(|_| end.is_none()),
        stale_at: session_stale_at(view, presence),
        ended_at: end.map(|end| end.created_at),
        end_reason: end.and_then(|end| end.reason.clone()),
        exit_code: end.and_then(|end| end.exit_code),
        parked: presence.current_parks().map(|park| parked_state(view, &party, park)).collect(),
    })
}

/// With `all`, the ended sessions that the world holds too.
pub fn session_rows<'a>(view: View<'a>, all: bool) -> Vec<SessionRow> {
    let shown = view.sessions().filter(|(_, presence, _)| all || presence.ended.is_none());
    shown.filter_map(|(id, ..)| session_row(view, id)).collect()
}

pub fn sessions_on<'a>(view: View<'a>, task: &TaskId) -> impl Iterator<Item = SessionRow> {
    view.sessions_attached(task).filter_map(move |(id, ..)| session_row(view, id))
}

pub fn parked_state<'a>(view: View<'a>, party: &Party, park: &Recorded<Park>) -> ParkedState {
    let task_id = park.focus.task_id();
    let wait_ids = match &park.focus {
        Focus::Wait { wait_id, .. } => vec![wait_id.clone()],
        Focus::Task(id) => {
            waits_of(view, &id.into()).into_iter().filter(|wait| !wait.settled).map(|wait| wait.wait_id).collect()
        }
        Focus::Mine | Focus::Track(_) | Focus::Domain(_) => Vec::new(),
    };
    ParkedState {
        party: party.clone(),
        provider_state: "wait_blocking",
        task_id: task_id.cloned(),
        wait_ids,
        wake_condition: format!("news of {}{}", park.focus, if park.takes_work { ", or a ready task" } else { "" }),
        next_action: task_id.map_or(NextStep::ALL_WAITS, |id| NextStep::Why(id.clone())).to_string(),
        since: park.created_at,
        listening: !view.has_passed(park.listening_until),
    }
}
