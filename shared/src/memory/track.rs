//! A track as the fold of its facts.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::tasks::Task;
use crate::waits::Mailbox;
use crate::{Event, Fact, Seq, Stamp, TaskId, Time, TrackId, View};

vocabulary! {
    pub enum Section("section") {
        Blocker = "blocker",
        NextAction = "next_action",
        OpenQuestion = "open_question",
        Decision = "decision",
        Milestone = "milestone",
        HandoffPromptRef = "handoff_prompt_ref",
    }
}

vocabulary! {
    pub enum Disposition("disposition") {
        Active = "active",
        Promote = "promote",
        Archived = "archived",
        Superseded = "superseded",
    }
}

/// A track's single-valued fields. In a change, one that is absent stays, and one that is empty is cleared.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Profile {
    pub title: Option<String>,
    pub purpose: Option<String>,
    pub operating_mode: Option<String>,
    pub active_scope: Option<String>,
    pub current_objective: Option<String>,
    pub owner: Option<String>,
    pub review_by: Option<Time>,
    pub disposition: Option<Disposition>,
}

/// The facts that a track's memory rests on.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Sources {
    pub source_checkpoint_ids: BTreeSet<Seq>,
    pub source_evidence_ids: BTreeSet<Seq>,
    pub source_review_ids: BTreeSet<Seq>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NewEntry {
    pub section: Section,
    pub text: String,
    /// The tasks that it is about. Once they are all finished, a blocker or a next action is out of date.
    pub task_ids: Vec<TaskId>,
    /// The fact that `--from-checkpoints` took it from.
    pub source_id: Option<Seq>,
}

impl NewEntry {
    pub fn new(section: Section, text: String) -> Self {
        Self { section, text, task_ids: Vec::new(), source_id: None }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MemoryChange {
    pub profile: Profile,
    pub added_tasks: Vec<TaskId>,
    pub dropped_tasks: Vec<TaskId>,
    /// The ids of entries that no longer hold.
    pub retired: Vec<String>,
    pub entries: Vec<NewEntry>,
    pub sources: Sources,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Entry {
    /// The fact that added it, and its place in that fact.
    pub id: String,
    pub created_at: Time,
    #[serde(flatten)]
    pub content: NewEntry,
}

#[derive(Debug, Clone)]
pub struct Track {
    pub id: TrackId,
    pub profile: Profile,
    pub tasks: BTreeSet<TaskId>,
    /// Oldest first.
    pub entries: Vec<Entry>,
    pub sources: Sources,
    /// With none, the track has waits and no memory.
    pub refreshed: Option<Stamp>,
    pub mailbox: Mailbox,
}

impl Track {
    pub(crate) fn new(id: TrackId) -> Self {
        let (profile, tasks, entries, sources, mailbox) = Default::default();
        Self { id, profile, tasks, entries, sources, refreshed: None, mailbox }
    }

    pub(crate) fn apply(&mut self, fact: &Fact) {
        self.mailbox.apply(fact);
        let Event::Memory(change) = &fact.event else { return };
        let (profile, given) = (&mut self.profile, change.profile.clone());
        macro_rules! replace {
            ($($field:ident)*) => { $(profile.$field = crate::text::given(given.$field.or(profile.$field.take()));)* };
        }
        replace!(title purpose operating_mode active_scope current_objective owner);
        profile.review_by = given.review_by.or(profile.review_by);
        profile.disposition = given.disposition.or(profile.disposition).or(Some(Disposition::Active));
        self.tasks.extend(change.added_tasks.iter().cloned());
        change.dropped_tasks.iter().for_each(|id| drop(self.tasks.take(id)));
        if !change.retired.is_empty() {
            let retired: BTreeSet<_> = change.retired.iter().collect();
            self.entries.retain(|entry| !retired.contains(&entry.id));
        }
        let entry = |(place, content): (u32, &NewEntry)| Entry {
            id: format!("{}.{place}", fact.seq),
            created_at: fact.at,
            content: content.clone(),
        };
        self.entries.extend((1..).zip(&change.entries).map(entry));
        self.sources.source_checkpoint_ids.extend(&change.sources.source_checkpoint_ids);
        self.sources.source_evidence_ids.extend(&change.sources.source_evidence_ids);
        self.sources.source_review_ids.extend(&change.sources.source_review_ids);
        self.refreshed = Some(fact.stamp());
    }

    /// Whether it has memory that someone still keeps.
    pub fn is_active(&self) -> bool {
        matches!(self.profile.disposition, Some(Disposition::Active | Disposition::Promote))
    }

    pub(crate) fn is_live(&self) -> bool {
        self.is_active() || self.mailbox.open_waits().next().is_some()
    }

    pub(crate) fn listed_tasks(&self) -> impl Iterator<Item = &TaskId> {
        self.tasks.iter()
    }

    /// The tasks whose finishing would put an entry out of date.
    pub(crate) fn mentioned_tasks(&self) -> impl Iterator<Item = &TaskId> {
        self.entries
            .iter()
            .filter(|entry| entry.content.section.looks_ahead())
            .flat_map(|entry| &entry.content.task_ids)
    }
}

impl Section {
    pub(super) fn looks_ahead(self) -> bool {
        match self {
            Self::Blocker | Self::NextAction | Self::OpenQuestion => true,
            Self::Decision | Self::Milestone | Self::HandoffPromptRef => false,
        }
    }
}

impl View<'_> {
    /// The tracks that list the task or one above it, or that a wait or checkpoint on one of those names.
    pub fn tracks_of(&self, task: &Task) -> Vec<TrackId> {
        let mut tracks = Vec::new();
        for relative in self.lineage(task) {
            let listing = self.world.listed_in.get(relative.id()).into_iter().flatten();
            for id in listing.chain(&relative.named_tracks) {
                tracks.extend((!tracks.contains(id)).then(|| id.clone()));
            }
        }
        tracks
    }

    pub fn memory_stale_at(&self, refreshed_at: Time) -> Option<Time> {
        crate::config::after(refreshed_at, self.config.coordinator.memory_stale_after)
    }
}
