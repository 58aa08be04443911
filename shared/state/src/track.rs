//! A track as the fold of its facts.

use std::collections::BTreeSet;

use fairway_model::memory::{Disposition, NewEntry, Profile, Sources};
use fairway_model::{Event, Fact, Stamp, TaskId, Time, TrackId};
use schemars::JsonSchema;
use serde::Serialize;

use crate::Mailbox;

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
    pub fn new(id: TrackId) -> Self {
        let (profile, tasks, entries, sources, mailbox) = Default::default();
        Self { id, profile, tasks, entries, sources, refreshed: None, mailbox }
    }

    pub fn apply(&mut self, fact: &Fact) {
        self.mailbox.apply(fact);
        let Event::Memory(change) = &fact.event else { return };
        let (profile, given) = (&mut self.profile, change.profile.clone());
        macro_rules! replace {
            ($($field:ident)*) => { $(profile.$field = fairway_model::text::given(given.$field.or(profile.$field.take()));)* };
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

    pub fn is_live(&self) -> bool {
        self.is_active() || self.mailbox.open_waits().next().is_some()
    }

    pub fn listed_tasks(&self) -> impl Iterator<Item = &TaskId> {
        self.tasks.iter()
    }

    /// The tasks whose finishing would put an entry out of date.
    pub fn mentioned_tasks(&self) -> impl Iterator<Item = &TaskId> {
        self.entries
            .iter()
            .filter(|entry| entry.content.section.looks_ahead())
            .flat_map(|entry| &entry.content.task_ids)
    }
}
