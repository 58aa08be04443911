//! A track as it is shown: what was written down, and what is true of its work now.

use std::collections::{BTreeMap, BTreeSet};

use fairway_model::memory::{Profile, Section, Sources};
use fairway_model::{Role, Status, Subject, TaskId, Time, TrackId};
use fairway_state::{Entry, Task, Track, View};
use schemars::JsonSchema;
use serde::Serialize;

use crate::liveness::memory_stale_at;
use crate::sessions::{SessionRow, sessions_on};
use crate::waits::{Wait, WaitKind, waits_of};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct TrackReport {
    pub track_id: TrackId,
    #[serde(flatten)]
    pub profile: Profile,
    pub active_tasks: Vec<TrackTask>,
    pub active_sessions: Vec<SessionRow>,
    /// These six lists are the texts of `entries`, without those that are out of date.
    pub decisions: Vec<String>,
    pub blockers: Vec<String>,
    pub open_questions: Vec<String>,
    pub handoff_prompt_refs: Vec<String>,
    pub recent_milestones: Vec<String>,
    pub next_recommended_actions: Vec<String>,
    pub entries: Vec<EntryRow>,
    /// Open waits for reviews, most urgent first.
    pub review_waits: Vec<Wait>,
    /// Other open waits.
    pub waits: Vec<Wait>,
    pub last_refreshed_at: Option<Time>,
    pub stale_at: Option<Time>,
    pub stale: bool,
    #[serde(flatten)]
    pub sources: Sources,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct TrackTask {
    pub id: TaskId,
    pub title: String,
    pub status: Status,
    pub owner: Role,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct EntryRow {
    #[serde(flatten)]
    pub entry: Entry,
    /// It looks ahead to tasks that are finished now.
    pub outdated: bool,
}

impl TrackReport {
    fn list(&mut self, entries: Vec<EntryRow>) {
        let texts = |section| {
            let current = entries.iter().filter(|row| !row.outdated && row.entry.content.section == section);
            current.map(|row| row.entry.content.text.clone()).collect()
        };
        (self.decisions, self.blockers) = (texts(Section::Decision), texts(Section::Blocker));
        (self.open_questions, self.handoff_prompt_refs) =
            (texts(Section::OpenQuestion), texts(Section::HandoffPromptRef));
        (self.recent_milestones, self.next_recommended_actions) =
            (texts(Section::Milestone), texts(Section::NextAction));
        self.entries = entries;
    }

    /// Keeps the entries that hold `words`, in any letter case. `None` if nothing in the track does.
    pub fn search(mut self, words: &str) -> Option<Self> {
        let words = words.to_lowercase();
        let holds = |text: &String| text.to_lowercase().contains(&words);
        let entries =
            std::mem::take(&mut self.entries).into_iter().filter(|row| holds(&row.entry.content.text)).collect();
        self.list(entries);
        let Profile { title, purpose, operating_mode, active_scope, current_objective, .. } = &self.profile;
        let in_profile =
            [title, purpose, operating_mode, active_scope, current_objective].into_iter().flatten().any(holds);
        (in_profile || !self.entries.is_empty()).then_some(self)
    }
}

/// The tracks in the world: those with memory or waits of their own, and those that unfinished tasks name.
pub fn track_ids(view: View<'_>) -> BTreeSet<TrackId> {
    view.tracks().map(|track| &track.id).chain(view.open_tasks().flat_map(|task| &task.named_tracks)).cloned().collect()
}

/// It needs a world that holds the open work.
pub fn track_report(view: View<'_>, id: &TrackId) -> TrackReport {
    report_with(view, id, view.open_tasks().filter(|task| view.tracks_of(task).contains(id)).collect())
}

/// What is written down for a track, and its own waits, with none of its tasks.
pub fn track_memory(view: View<'_>, id: &TrackId) -> TrackReport {
    report_with(view, id, Vec::new())
}

/// Of every track in the world, in one pass over the tasks.
pub fn track_reports(view: View<'_>) -> Vec<TrackReport> {
    let mut members: BTreeMap<_, _> = track_ids(view).into_iter().map(|id| (id, Vec::new())).collect();
    for task in view.open_tasks() {
        for id in view.tracks_of(task) {
            members.entry(id).and_modify(|tasks| tasks.push(task));
        }
    }
    members.into_iter().map(|(id, tasks)| report_with(view, &id, tasks)).collect()
}

fn report_with(view: View<'_>, id: &TrackId, mut tasks: Vec<&Task>) -> TrackReport {
    let unwritten = Track::new(id.clone());
    let track = view.track(id).unwrap_or(&unwritten);
    tasks.sort_by_cached_key(|task| (task.status.is(Status::TODO), task.rank()));
    let subjects = tasks.iter().map(|task| Subject::from(task.id())).chain([id.into()]);
    let mut waits: Vec<_> =
        subjects.flat_map(|subject| waits_of(view, &subject)).filter(|wait| !wait.settled).collect();
    waits.sort_by_cached_key(Wait::urgency);
    let (review_waits, waits) = waits.into_iter().partition(|wait| wait.kind == WaitKind::Review);
    let mut active_sessions: Vec<_> = tasks.iter().flat_map(|task| sessions_on(view, task.id())).collect();
    active_sessions.retain(|row| row.ended_at.is_none());
    active_sessions.sort_by(|a, b| a.id.cmp(&b.id));
    let stale_at =
        track.refreshed.filter(|_| track.is_active()).and_then(|refreshed| memory_stale_at(view, refreshed.at));
    let brief = |task: &&Task| TrackTask {
        id: task.id().clone(),
        title: task.title.clone(),
        status: task.status.clone(),
        owner: task.owner.clone(),
    };
    let (
        decisions,
        blockers,
        open_questions,
        handoff_prompt_refs,
        recent_milestones,
        next_recommended_actions,
        entries,
    ) = Default::default();
    let mut report = TrackReport {
        track_id: id.clone(),
        profile: track.profile.clone(),
        active_tasks: tasks.iter().map(brief).collect(),
        active_sessions,
        decisions,
        blockers,
        open_questions,
        handoff_prompt_refs,
        recent_milestones,
        next_recommended_actions,
        entries,
        review_waits,
        waits,
        last_refreshed_at: track.refreshed.map(|refreshed| refreshed.at),
        stale_at,
        stale: view.has_passed(stale_at),
        sources: track.sources.clone(),
    };
    let row = |entry: &Entry| {
        let about = &entry.content.task_ids;
        let outdated =
            entry.content.section.looks_ahead() && !about.is_empty() && view.unmet_dependencies(about).is_empty();
        EntryRow { entry: entry.clone(), outdated }
    };
    report.list(track.entries.iter().map(row).collect());
    report
}
