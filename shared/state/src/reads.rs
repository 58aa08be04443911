//! What a projection read, so that nobody has to keep a list of what puts it out of date.

use std::sync::{Mutex, MutexGuard, PoisonError};

use fairway_model::{Party, Role, Subject, Time};

/// A part of the world that can be read, and can change.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Source {
    /// A subject's facts, the sessions and parks on it, and the tracks that list it.
    Subject(Subject),
    /// Only a party's [`Contact`](crate::Contact). Many read that of a busy coordinator.
    Contact(Party),
    /// Who listens in a role, or with none, in any.
    Listeners(Option<Role>),
    /// Which session answers for a role.
    Answering(Role),
    /// Apart from the project's other facts, which come with every count of tokens.
    Mutes,
    EveryTask,
    EveryParty,
    EveryTrack,
}

/// A projection holds until one of its sources changes, or its deadline comes.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reads {
    pub sources: Vec<Source>,
    pub deadline: Option<Time>,
}

impl Reads {
    pub fn until(&mut self, deadline: Time) {
        self.deadline = Some(self.deadline.map_or(deadline, |known| known.min(deadline)));
    }
}

/// Behind a lock so that a view can be copied freely, also to another thread.
#[derive(Debug, Default)]
pub(crate) struct Recorder(Mutex<Reads>);

impl Recorder {
    pub fn reads(&self) -> MutexGuard<'_, Reads> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn note(&self, source: Source) {
        let sources = &mut self.reads().sources;
        if !sources.iter().rev().take(8).any(|recent| *recent == source) {
            sources.push(source);
        }
    }

    pub fn finish(self) -> Reads {
        self.0.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}
