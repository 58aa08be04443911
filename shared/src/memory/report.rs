//! A track as it is shown: what was written down, and what is true of its work now.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::{Entry, Profile, Section, Sources, Track};
use crate::sessions::SessionRow;
use crate::waits::{Wait, WaitKind};
use crate::{Error, Reader, Result, Role, Scope, Snapshot, Status, Subject, TaskId, Time, TrackId, View, text};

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

impl View<'_> {
    /// The tracks in the world: those with memory or waits of their own, and those that unfinished tasks name.
    pub fn track_ids(&self) -> BTreeSet<TrackId> {
        self.world.tracks.keys().chain(self.open_tasks().flat_map(|task| &task.named_tracks)).cloned().collect()
    }

    /// It needs a world that holds the open work.
    pub fn track_report(&self, id: &TrackId) -> TrackReport {
        self.report_with(id, self.open_tasks().filter(|task| self.tracks_of(task).contains(id)).collect())
    }

    /// What is written down for a track, and its own waits, with none of its tasks.
    pub fn track_memory(&self, id: &TrackId) -> TrackReport {
        self.report_with(id, Vec::new())
    }

    /// Of every track in the world, in one pass over the tasks.
    pub fn track_reports(&self) -> Vec<TrackReport> {
        let mut members: BTreeMap<_, _> = self.track_ids().into_iter().map(|id| (id, Vec::new())).collect();
        for task in self.open_tasks() {
            for id in self.tracks_of(task) {
                members.entry(id).and_modify(|tasks| tasks.push(task));
            }
        }
        members.into_iter().map(|(id, tasks)| self.report_with(&id, tasks)).collect()
    }

    fn report_with(&self, id: &TrackId, mut tasks: Vec<&crate::tasks::Task>) -> TrackReport {
        let unwritten = Track::new(id.clone());
        let track = self.world.tracks.get(id).unwrap_or(&unwritten);
        tasks.sort_by_cached_key(|task| (task.status.is(Status::TODO), task.rank()));
        let subjects = tasks.iter().map(|task| Subject::from(task.id())).chain([id.into()]);
        let mut waits: Vec<_> =
            subjects.flat_map(|subject| self.waits_of(&subject)).filter(|wait| !wait.settled).collect();
        waits.sort_by_cached_key(Wait::urgency);
        let (review_waits, waits) = waits.into_iter().partition(|wait| wait.kind == WaitKind::Review);
        let mut active_sessions: Vec<_> = tasks.iter().flat_map(|task| self.sessions_on(task.id())).collect();
        active_sessions.retain(|row| row.ended_at.is_none());
        active_sessions.sort_by(|a, b| a.id.cmp(&b.id));
        let stale_at =
            track.refreshed.filter(|_| track.is_active()).and_then(|refreshed| self.memory_stale_at(refreshed.at));
        let brief = |task: &&crate::tasks::Task| TrackTask {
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
            stale: self.has_passed(stale_at),
            sources: track.sources.clone(),
        };
        let row = |entry: &Entry| {
            let about = &entry.content.task_ids;
            let outdated =
                entry.content.section.looks_ahead() && !about.is_empty() && self.unmet_dependencies(about).is_empty();
            EntryRow { entry: entry.clone(), outdated }
        };
        report.list(track.entries.iter().map(row).collect());
        report
    }
}

impl Reader {
    /// The open work, with one track that must exist, even if it is archived.
    pub fn track_snapshot(&mut self, id: &TrackId, at: Option<Time>) -> Result<Snapshot> {
        let snapshot = self.snapshot(Scope::OpenAnd(vec![id.into()]), at)?;
        let known = snapshot.view().track_ids();
        if known.contains(id) || !self.tasks_naming_track(id)?.is_empty() {
            return Ok(snapshot);
        }
        let start = format!("start it with `fairway memory update --track {id} --current-objective TEXT`");
        Err(Error::not_found(format!("there is no track {id}")).hint(text::suggestion(id.as_str(), known, &start)))
    }

    /// One track, or every one in use.
    pub fn track_reports(&mut self, id: Option<&TrackId>, at: Option<Time>) -> Result<Vec<TrackReport>> {
        if let Some(id) = id {
            return Ok(vec![self.track_snapshot(id, at)?.view().track_report(id)]);
        }
        Ok(self.snapshot(Scope::Open, at)?.view().track_reports())
    }
}
