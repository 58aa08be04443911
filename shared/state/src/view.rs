//! What every rule starts from.

use std::collections::BTreeSet;
use std::sync::Arc;

use fairway_model::config::Config;
use fairway_model::sessions::{Park, Registration};
use fairway_model::{Error, Party, Recorded, Result, SessionId, Subject, TaskId, Time, TrackId};

use crate::{Presence, Task, Tie, World};

/// Facts, config and a time. Every projection is a method of this, so none can read a clock, a file or git.
#[derive(Debug, Clone, Copy)]
pub struct View<'a> {
    pub world: &'a World,
    pub config: &'a Config,
    pub now: Time,
}

impl<'a> View<'a> {
    pub fn task(&self, id: &TaskId) -> Result<&'a Task> {
        let missing = || Error::not_found(format!("there is no task {id}")).hint("see `fairway list`");
        self.world.tasks.get(id).map(Arc::as_ref).ok_or_else(missing)
    }

    pub fn tasks(&self) -> impl Iterator<Item = &'a Task> + use<'a> {
        self.world.tasks.values().map(Arc::as_ref)
    }

    pub fn has_passed(&self, deadline: Option<Time>) -> bool {
        deadline.is_some_and(|deadline| deadline <= self.now)
    }

    pub fn is_finished(&self, task: &Task) -> bool {
        self.config.states.is_terminal(&task.status)
    }

    pub fn open_tasks(&self) -> impl Iterator<Item = &'a Task> + use<'a> {
        let view = *self;
        self.tasks().filter(move |task| !view.is_finished(task))
    }

    /// The dependencies that are not finished.
    pub fn unmet_dependencies<'t>(&self, dependencies: &'t [TaskId]) -> Vec<&'t TaskId> {
        let finished = |id| self.world.status_of(id).is_some_and(|status| self.config.states.is_terminal(status));
        dependencies.iter().filter(|id| !finished(id)).collect()
    }

    /// The task, then its parent, and so on up.
    pub fn lineage<'t>(&self, task: &'t Task) -> impl Iterator<Item = &'t Task> + use<'a, 't>
    where
        'a: 't,
    {
        let tasks = &self.world.tasks;
        let parent = move |task: &&'t Task| Some(&**tasks.get(task.parent_id.as_ref()?)?);
        std::iter::successors(Some(task), parent).take(tasks.len() + 1)
    }
}

/// A world with the config and time that it was read under.
#[derive(Debug, Clone)]
pub struct Snapshot {
    pub world: World,
    pub config: Arc<Config>,
    pub now: Time,
}

impl Snapshot {
    pub fn view(&self) -> View<'_> {
        View { world: &self.world, config: &self.config, now: self.now }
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
}

impl<'a> View<'a> {
    pub fn session_of(&self, party: &Party) -> Option<(&'a SessionId, &'a Presence, &'a Registration)> {
        match self.world.parties.get_key_value(party)? {
            (Party::Session(id), presence) => Some((id, presence, presence.session.as_ref()?)),
            (Party::Role(_) | Party::User(_) | Party::Escalation, _) => None,
        }
    }

    /// The sessions that are on a task, ended ones too.
    pub fn sessions_attached(
        &self,
        task: &TaskId,
    ) -> impl Iterator<Item = (&'a SessionId, &'a Presence, &'a Registration)> + use<'a> {
        let (view, task) = (*self, task.clone());
        let tied = self.world.roster.with(&Tie::About((&task).into())).filter_map(move |party| view.session_of(party));
        tied.filter(move |(.., session)| session.task_id.as_ref() == Some(&task))
    }

    /// Every park that news of these subjects could concern, and perhaps others.
    pub fn parks_near<S: IntoIterator<Item = Subject>>(
        &self,
        subjects: S,
    ) -> impl Iterator<Item = (&'a Party, &'a Recorded<Park>)> + use<'a, S> {
        let (world, ties) = (self.world, subjects.into_iter().map(Tie::About).chain([Tie::Listens]));
        let parties: BTreeSet<_> = ties.flat_map(|tie| world.roster.with(&tie)).collect();
        parties.into_iter().flat_map(move |party| world.parties[party].parks.iter().map(move |park| (party, park)))
    }

    /// Every registered session in the world, ended ones too.
    pub fn sessions(&self) -> impl Iterator<Item = (&'a SessionId, &'a Presence, &'a Registration)> + use<'a> {
        self.world.parties.iter().filter_map(|(party, presence)| match party {
            Party::Session(id) => Some((id, presence, presence.session.as_ref()?)),
            Party::Role(_) | Party::User(_) | Party::Escalation => None,
        })
    }

    /// Every park, with its party.
    pub fn parks(&self) -> impl Iterator<Item = (&'a Party, &'a Recorded<Park>)> + use<'a> {
        self.world.parties.iter().flat_map(|(party, presence)| presence.parks.iter().map(move |park| (party, park)))
    }
}
