//! Which subjects were projected from what, and until when.

use std::collections::BTreeSet;

use fairway_model::{Subject, Time};
use fairway_state::{Reads, Source};
use foldhash::{HashMap, HashSet};

/// Stands for a subject, in a sixth of the room. Most subjects are filed under several sources.
type Number = u32;

/// A subject stays filed under a source that it no longer reads, which costs it one projection too many.
#[derive(Default)]
pub(crate) struct Readers {
    numbers: HashMap<Subject, Number>,
    /// By number, each with its deadline.
    subjects: Vec<(Subject, Option<Time>)>,
    of_source: HashMap<Source, HashSet<Number>>,
    due: BTreeSet<(Time, Number)>,
}

impl Readers {
    fn number_of(&mut self, subject: &Subject) -> Number {
        *self.numbers.entry(subject.clone()).or_insert_with(|| {
            self.subjects.push((subject.clone(), None));
            Number::try_from(self.subjects.len() - 1).expect("no world holds that many")
        })
    }

    pub fn file(&mut self, subject: &Subject, reads: &Reads) {
        let mut number = None;
        for source in reads.sources.iter().filter(|source| !matches!(source, Source::Subject(own) if own == subject)) {
            let number = *number.get_or_insert_with(|| self.number_of(subject));
            self.of_source.entry(source.clone()).or_default().insert(number);
        }
        reads.deadline.into_iter().for_each(|time| self.revisit(subject, time));
    }

    pub fn revisit(&mut self, subject: &Subject, time: Time) {
        let number = self.number_of(subject);
        let time = self.forget_deadline(number).map_or(time, |before| before.min(time));
        self.subjects[number as usize].1 = Some(time);
        self.due.insert((time, number));
    }

    fn forget_deadline(&mut self, number: Number) -> Option<Time> {
        self.subjects[number as usize].1.take().inspect(|&time| _ = self.due.remove(&(time, number)))
    }

    pub fn next_due(&self) -> Option<Time> {
        self.due.first().map(|(time, _)| *time)
    }

    /// Takes out the subjects that have changed, that read what has, or that are due.
    pub fn take_outdated(&mut self, changed: HashSet<Source>, now: Time) -> BTreeSet<Subject> {
        let due = self.due.iter().take_while(|(time, _)| *time <= now);
        let mut outdated: Vec<_> = due.map(|&(_, number)| number).collect();
        for source in &changed {
            outdated.extend(self.of_source.remove(source).into_iter().flatten());
            if let Source::Subject(subject) = source {
                outdated.push(self.number_of(subject));
            }
        }
        outdated.sort_unstable();
        outdated.dedup();
        outdated.iter().for_each(|&number| _ = self.forget_deadline(number));
        outdated.into_iter().map(|number| self.subjects[number as usize].0.clone()).collect()
    }
}
