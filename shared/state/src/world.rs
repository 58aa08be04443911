//! The subjects that a question needs, each folded from its facts.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use fairway_model::tasks::{Definition, TaskRecord};
use fairway_model::{Event, Fact, Origin, Party, Seq, Status, Subject, TaskId, TrackId};
use foldhash::{HashMap, HashSet};

use crate::party::Footprint;
use crate::{Mailbox, Presence, ProjectState, Roster, Source, Task, Tasks, Track};

/// The subjects that a question needs, each folded from its facts. Rarely the whole project.
#[derive(Debug, Clone, Default)]
pub struct World {
    /// The last fact in the log when this was read.
    pub head: Seq,
    pub tasks: Tasks,
    pub tracks: BTreeMap<TrackId, Track>,
    pub parties: BTreeMap<Party, Presence>,
    pub project: ProjectState,
    /// No fold keeps these, so they are read for a report's period alone.
    pub usage_of_no_task: Vec<Fact>,
    /// The tracks whose memory lists each task.
    pub(crate) listed_in: HashMap<TaskId, BTreeSet<TrackId>>,
    pub roster: Roster,
    /// Of dependencies whose histories are not needed.
    pub statuses: HashMap<TaskId, Status>,
    /// Of tasks that are known only from their record.
    pub(crate) definitions: HashMap<TaskId, Arc<Definition>>,
    /// Each task's children, as far as they are known. Some may have finished or moved since.
    pub(crate) children: HashMap<TaskId, BTreeSet<TaskId>>,
    /// Subjects whose facts have been read, even if there were none.
    pub loaded: HashSet<Subject>,
    /// One of each, for the facts of tasks to share.
    origins: HashSet<Arc<Origin>>,
    /// Since [`Self::take_changed`]. With none, nobody is keeping count.
    changed: Option<HashSet<Source>>,
}

impl World {
    /// With nothing read yet, of a log that ends at `head`.
    pub fn at(head: Seq) -> Self {
        let mut world = Self::default();
        world.head = head;
        world
    }

    /// Folds a whole log, with no store involved.
    pub fn replay(facts: impl IntoIterator<Item = Fact>) -> Self {
        let mut world = Self::default();
        for fact in facts {
            world.head = fact.seq;
            world.apply(fact.clone());
            world.note_heartbeat(&fact);
        }
        world
    }

    /// Total: a fact that fits no subject is passed over, and `db check` reports it.
    pub fn apply(&mut self, mut fact: Fact) {
        self.note_change(&fact.subject);
        if let Event::Defined(definition) = &fact.event {
            self.note_parent_of(definition);
        }
        match &fact.subject {
            Subject::Task(id) => {
                match self.origins.get(&fact.origin) {
                    Some(known) => fact.origin = known.clone(),
                    None => _ = self.origins.insert(fact.origin.clone()),
                }
                match self.tasks.get_mut(id) {
                    Some(task) => task.apply(fact),
                    None => Task::begin(fact).into_iter().for_each(|task| self.tasks.add(task.into())),
                }
            }
            Subject::Track(id) => {
                let track = self.tracks.entry(id.clone()).or_insert_with(|| Track::new(id.clone()));
                track.apply(&fact);
                let Event::Memory(change) = &fact.event else { return };
                for task in change.added_tasks.iter().chain(&change.dropped_tasks) {
                    self.changed.iter_mut().for_each(|changed| _ = changed.insert(Source::Subject(task.into())));
                    let listing = self.listed_in.entry(task.clone()).or_default();
                    if track.tasks.contains(task) {
                        listing.insert(id.clone())
                    } else {
                        listing.remove(id)
                    };
                }
            }
            Subject::Party(party) => {
                let presence = self.parties.entry(party.clone()).or_default();
                let before = self.changed.is_some().then(|| Footprint::of(party, presence, &self.roster));
                self.roster.update(party, presence, |presence| presence.apply(&fact));
                if let Some((changed, before)) = self.changed.as_mut().zip(before) {
                    changed.extend(before.changes_to(&Footprint::of(party, presence, &self.roster), party));
                }
            }
            Subject::Project => {
                self.project.apply(&fact);
                if let (Event::Muted { .. }, Some(changed)) = (&fact.event, &mut self.changed) {
                    changed.insert(Source::Mutes);
                }
            }
        }
    }

    /// For tasks that were folded apart from the rest.
    pub fn take_tasks_of(&mut self, other: &mut Self) {
        if self.changed.is_some() {
            other.tasks.keys().for_each(|id| self.note_change(&id.into()));
        }
        for (parent, children) in &other.children {
            children.iter().for_each(|child| self.note_child(parent, child));
        }
        self.tasks.append(std::mem::take(&mut other.tasks));
    }

    /// For a task whose history is not needed.
    pub fn note_record(&mut self, record: &TaskRecord) {
        self.note_parent_of(record);
        self.statuses.insert(record.id.clone(), record.status.clone());
        self.definitions.insert(record.id.clone(), record.definition.clone());
    }

    pub fn note_child(&mut self, parent: &TaskId, child: &TaskId) {
        if self.children.entry(parent.clone()).or_default().insert(child.clone()) && self.changed.is_some() {
            self.note_change(&parent.into());
        }
    }

    fn note_parent_of(&mut self, task: &Definition) {
        task.parent_id.iter().for_each(|parent| self.note_child(parent, &task.id));
    }

    fn note_change(&mut self, subject: &Subject) {
        let Some(changed) = &mut self.changed else { return };
        changed.insert(Source::Subject(subject.clone()));
        changed.extend(match subject {
            Subject::Task(_) => Some(Source::EveryTask),
            Subject::Track(_) => Some(Source::EveryTrack),
            Subject::Party(_) => Some(Source::EveryParty),
            Subject::Project => None,
        });
    }

    /// What has changed since the last call. The first call gives none, which stands for everything.
    pub fn take_changed(&mut self) -> Option<HashSet<Source>> {
        self.changed.replace(HashSet::default())
    }

    pub(crate) fn has_changed(&self, source: &Source) -> bool {
        self.changed.as_ref().is_none_or(|changed| changed.contains(source))
    }

    /// Any fact recorded under a session id shows that the session is alive.
    pub fn note_heartbeat(&mut self, fact: &Fact) {
        let Some(party) = fact.session.clone().map(Party::Session) else { return };
        if let Some(presence) = self.parties.get_mut(&party) {
            presence.last_seen = fact.stamp();
            self.note_change(&Subject::Party(party));
        }
    }

    pub fn status_of(&self, id: &TaskId) -> Option<&Status> {
        self.tasks.get(id).map(|task| &task.status).or_else(|| self.statuses.get(id))
    }

    pub fn definition_of(&self, id: &TaskId) -> Option<&Definition> {
        self.tasks.get(id).map(|task| &task.definition).or_else(|| self.definitions.get(id)).map(Arc::as_ref)
    }

    pub fn mailbox(&self, subject: &Subject) -> Option<&Mailbox> {
        match subject {
            Subject::Task(id) => self.tasks.get(id).map(|task| &task.mailbox),
            Subject::Track(id) => self.tracks.get(id).map(|track| &track.mailbox),
            Subject::Party(party) => self.parties.get(party).map(|presence| &presence.mailbox),
            Subject::Project => self.project.day.as_ref().map(|_| &self.project.mailbox),
        }
    }

    pub fn subjects(&self) -> impl Iterator<Item = Subject> + use<'_> {
        let project = self.project.day.as_ref().map(|_| Subject::Project);
        let parties = self.parties.keys().cloned().map(Subject::Party).chain(project);
        self.tasks.keys().map(Subject::from).chain(self.tracks.keys().map(Subject::from)).chain(parties)
    }
}
