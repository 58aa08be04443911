//! A track as the fold of its facts.

use std::collections::BTreeSet;

use fairway_model::memory::{Disposition, NewEntry, Profile, Sources};
use fairway_model::{Event, Fact, Seq, Stamp, TaskId, Time, TrackId, WaitId};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Mailbox, Replay};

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
    /// Each of its facts, with the added waits that it is about, if it is about nothing else.
    facts: Vec<(Seq, Vec<Seq>)>,
}

impl Track {
    pub fn new(id: TrackId) -> Self {
        let (profile, tasks, entries, sources, mailbox) = Default::default();
        Self { id, profile, tasks, entries, sources, refreshed: None, mailbox, facts: Vec::new() }
    }

    pub fn apply(&mut self, fact: &Fact) {
        self.mailbox.apply(fact);
        self.facts.push((fact.seq, added_waits_of(fact).unwrap_or_default()));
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

    /// Leaves out the waits that were closed, but for the last.
    pub fn replay(&self) -> Replay {
        let closed = || self.mailbox.added.iter().filter_map(|added| Some((added.closed.as_ref()?.id, added.wait.id)));
        let Some((from, last)) = closed().max() else { return Replay::default() };
        let spent: BTreeSet<_> = closed().map(|(_, wait)| wait).filter(|&wait| wait != last).collect();
        let bears = |waits: &[Seq]| waits.is_empty() || !waits.iter().all(|wait| spent.contains(wait));
        Replay::new(from, self.facts.iter().filter(|(_, waits)| bears(waits)).map(|(seq, _)| *seq))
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

fn added_waits_of(fact: &Fact) -> Option<Vec<Seq>> {
    let added = |id: &WaitId| if let WaitId::Added(seq) = id { Some(*seq) } else { None };
    match &fact.event {
        Event::WaitAdded(_) => Some(vec![fact.seq]),
        Event::WaitSettled(settlement) => Some(vec![added(&settlement.wait_id)?]),
        Event::Offered(offer) => Some(vec![added(&offer.key.wait)?]),
        Event::Wake(wake) => wake.keys.iter().map(|key| added(&key.wait)).collect(),
        _ => None,
    }
}
