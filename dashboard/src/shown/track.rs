//! A track's memory, and sessions.

use fairway_model::memory::{Disposition, Section};
use fairway_model::{Role, SessionId, Status, TaskId, Time, TrackId};
use fairway_rules::liveness::SessionState;
use fairway_rules::memory::TrackReport;
use fairway_rules::sessions;
use schemars::JsonSchema;
use serde::Serialize;

use super::Shown;
use crate::access::Lens;

pub struct TrackRow {
    pub track_id: TrackId,
    pub title: Option<String>,
    pub objective: Option<String>,
    pub properties: Vec<(&'static str, String)>,
    pub retired: bool,
    pub last_refreshed_at: Option<Time>,
    pub stale: bool,
    pub entries: Vec<EntryRow>,
    pub tasks: Vec<MemberRow>,
    pub sessions: Vec<SessionRow>,
    /// How many of its open waits are not for reviews.
    pub waits: usize,
}

pub struct EntryRow {
    pub id: String,
    pub section: Section,
    pub text: String,
    pub created_at: Time,
    pub outdated: bool,
}

pub struct MemberRow {
    pub id: TaskId,
    pub title: String,
    pub status: Status,
    pub owner: Role,
}

impl TrackRow {
    pub fn of(report: &TrackReport, lens: Lens<'_>) -> Self {
        let profile = &report.profile;
        let owner = profile.owner.as_deref().map(|owner| lens.name(owner, None));
        let properties = [
            ("Purpose", &profile.purpose),
            ("Scope", &profile.active_scope),
            ("Mode", &profile.operating_mode),
            ("Owner", &owner),
        ];
        // Memory can cite tasks that have left the track, and `--from-checkpoints` quotes them.
        let listed = |id| lens.view.world.tracks.get(&report.track_id).is_some_and(|track| track.tasks.contains(id));
        let entries = report.entries.iter().filter(|row| {
            let content = &row.entry.content;
            (lens.is_local() || content.section != Section::HandoffPromptRef)
                && content.task_ids.iter().all(|id| lens.sees(id) || listed(id))
        });
        let entries = entries.map(|row| EntryRow {
            id: row.entry.id.clone(),
            section: row.entry.content.section,
            text: row.entry.content.text.clone(),
            created_at: row.entry.created_at,
            outdated: row.outdated,
        });
        let tasks = report.active_tasks.iter().map(|task| MemberRow {
            id: task.id.clone(),
            title: task.title.clone(),
            status: task.status.clone(),
            owner: task.owner.clone(),
        });
        Self {
            track_id: report.track_id.clone(),
            title: profile.title.clone(),
            objective: profile.current_objective.clone(),
            properties: properties.into_iter().filter_map(|(name, value)| Some((name, value.clone()?))).collect(),
            retired: report.stale_at.is_none() && profile.disposition.is_some_and(|kept| kept >= Disposition::Archived),
            last_refreshed_at: report.last_refreshed_at,
            stale: report.stale,
            entries: entries.collect(),
            tasks: tasks.collect(),
            sessions: report.active_sessions.iter().map(|session| session.row(lens)).collect(),
            waits: report.waits.len(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "SharedSessionRow")]
pub struct SessionRow {
    pub state: SessionState,
    pub role: Role,
    pub task_id: Option<TaskId>,
    pub last_heartbeat_at: Time,
    pub ended_at: Option<Time>,
    #[serde(skip)]
    pub id: Option<SessionId>,
    #[serde(skip)]
    pub worktree: Option<String>,
    /// Its other unfinished tasks.
    #[serde(skip)]
    pub other_tasks: Vec<TaskId>,
    #[serde(skip)]
    pub resets_at: Option<Time>,
    #[serde(skip)]
    pub retry_at: Option<Time>,
    /// What each park is for, and whether the session is listening.
    #[serde(skip)]
    pub parked: Vec<(String, bool)>,
}

impl Shown for sessions::SessionRow {
    type Row = SessionRow;

    fn row(&self, lens: Lens<'_>) -> SessionRow {
        let parked = self.parked.iter().filter(|_| lens.is_local());
        SessionRow {
            state: self.state,
            role: self.registration.role.clone(),
            worktree: lens.inside(&self.registration.worktree_name().map(Into::into)),
            task_id: self.registration.task_id.clone().filter(|id| lens.sees(id)),
            last_heartbeat_at: self.last_heartbeat_at,
            ended_at: self.ended_at,
            id: lens.inside(&Some(self.id.clone())),
            other_tasks: self
                .tasks
                .iter()
                .filter(|&id| Some(id) != self.registration.task_id.as_ref() && lens.sees(id))
                .cloned()
                .collect(),
            resets_at: self.resets_at,
            retry_at: self.retry_at,
            parked: parked.map(|park| (park.wake_condition.clone(), park.listening)).collect(),
        }
    }
}
