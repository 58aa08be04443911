//! What a projection read, so that nobody has to keep a list of what puts it out of date.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Mutex, MutexGuard, PoisonError};

use fairway_model::{Party, Role, Subject, TaskId, Time};

/// A part of the world that can be read, and can change.
#[derive(Hash)]
pub(crate) enum Part<'a> {
    /// Anything about one subject.
    Subject(&'a Subject),
    /// Only a session's registration, and whether it has ended. Many read that of a busy coordinator.
    Registration(&'a Party),
    /// Which sessions work on a subject.
    SessionsOn(&'a TaskId),
    /// Who is parked on a subject, or with none, on something that any subject's news can be about.
    ParksOn(Option<&'a Subject>),
    /// Which session answers for a role.
    Answering(&'a Role),
    /// Which tracks list a task.
    Listing(&'a TaskId),
    EveryTask,
    EveryParty,
    EveryTrack,
}

/// A hash of a [`Part`]. Should two collide, something is projected once too often.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Source(u64);

impl Source {
    pub(crate) fn of(part: &Part<'_>) -> Self {
        let mut hasher = DefaultHasher::new();
        part.hash(&mut hasher);
        Self(hasher.finish())
    }

    pub fn subject(subject: &Subject) -> Self {
        Self::of(&Part::Subject(subject))
    }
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

    pub fn finish(self) -> Reads {
        let mut reads = std::mem::take(&mut *self.reads());
        reads.sources.sort_unstable();
        reads.sources.dedup();
        reads.sources.shrink_to_fit();
        reads
    }
}
