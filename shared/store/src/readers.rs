//! Which subjects were projected from what, and until when.

use std::collections::{BTreeSet, HashMap, HashSet};

use fairway_model::{Subject, Time};
use fairway_state::{Reads, Source};

/// A subject stays filed under a source that it no longer reads, which costs it one projection too many.
#[derive(Default)]
pub(crate) struct Readers {
    of_source: HashMap<Source, HashSet<Subject>>,
    due: BTreeSet<(Time, Subject)>,
    due_at: HashMap<Subject, Time>,
}

impl Readers {
    pub fn file(&mut self, subject: &Subject, reads: &Reads) {
        for source in reads.sources.iter().filter(|source| !matches!(source, Source::Subject(own) if own == subject)) {
            self.of_source.entry(source.clone()).or_default().insert(subject.clone());
        }
        reads.deadline.into_iter().for_each(|time| self.revisit(subject, time));
    }

    pub fn revisit(&mut self, subject: &Subject, time: Time) {
        let time = self.forget_deadline(subject).map_or(time, |before| before.min(time));
        self.due_at.insert(subject.clone(), time);
        self.due.insert((time, subject.clone()));
    }

    fn forget_deadline(&mut self, subject: &Subject) -> Option<Time> {
        self.due_at.remove(subject).inspect(|&time| _ = self.due.remove(&(time, subject.clone())))
    }

    pub fn next_due(&self) -> Option<Time> {
        self.due.first().map(|(time, _)| *time)
    }

    /// Takes out the subjects that have changed, that read what has, or that are due.
    pub fn take_outdated(&mut self, changed: HashSet<Source>, now: Time) -> BTreeSet<Subject> {
        let due = self.due.iter().take_while(|(time, _)| *time <= now);
        let mut outdated: BTreeSet<_> = due.map(|(_, subject)| subject.clone()).collect();
        for source in changed {
            outdated.extend(self.of_source.remove(&source).into_iter().flatten());
            if let Source::Subject(subject) = source {
                outdated.insert(subject);
            }
        }
        outdated.iter().for_each(|subject| _ = self.forget_deadline(subject));
        outdated
    }
}
