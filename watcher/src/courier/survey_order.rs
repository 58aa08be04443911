//! The order in which subjects are surveyed, so that in a burst each wake is planned once before it is sent.

use std::collections::BTreeSet;

use fairway_model::Subject;
use fairway_rules::wakes::Wake;
use fairway_state::{Changes, Reads, View};
use foldhash::{HashMap, HashSet};

/// How many subjects one tick surveys, so that sending starts early, and how many plans are kept.
const PORTION: usize = 384;
const KEPT: usize = 768;
/// What it surveys even so when no more plans can be kept, so that one busy receiver holds up no other.
const LEAST: usize = 32;

#[derive(Default)]
pub struct SurveyOrder {
    /// What is left of a change to many subjects at once.
    changed: BTreeSet<Subject>,
    /// These changed by being told. Surveying them again can wait until there is nothing to send or record.
    told: BTreeSet<Subject>,
    just_told: HashSet<Subject>,
    /// The plans of subjects that no poll has reported since their survey.
    plans: HashMap<Subject, (Vec<Wake>, Reads)>,
}

impl SurveyOrder {
    pub fn is_empty(&self) -> bool {
        self.changed.is_empty() && self.told.is_empty()
    }

    /// Whether more wakes may be due than have been queued.
    pub fn is_behind(&self) -> bool {
        !self.changed.is_empty()
    }

    /// Takes up `changes`, and gives the subjects to survey now.
    pub fn next(&mut self, changes: &Changes, busy: bool) -> Vec<Subject> {
        if changes.everything {
            self.plans.clear();
        }
        let mut now = Vec::new();
        for subject in &changes.subjects {
            self.plans.remove(subject);
            if self.just_told.remove(subject) {
                self.told.insert(subject.clone());
            } else {
                now.push(subject.clone());
            }
        }
        // One large change at a time is put off, or a run of them could keep the last subjects waiting for ever.
        if now.len() > PORTION && self.changed.is_empty() {
            self.changed = std::mem::take(&mut now).into_iter().collect();
        }
        let queue = if busy || self.is_behind() { &mut self.changed } else { &mut self.told };
        let portion = if busy { KEPT.saturating_sub(self.plans.len()).clamp(LEAST, PORTION) } else { PORTION };
        now.extend(std::iter::from_fn(|| queue.pop_first()).take(portion));
        now
    }

    pub fn keep(&mut self, subject: Subject, wakes: Vec<Wake>, reads: Reads) {
        if self.plans.len() < KEPT {
            self.plans.insert(subject, (wakes, reads));
        }
    }

    /// Under the write lock, `view` may be ahead of the last poll.
    pub fn take_plan(&mut self, view: View<'_>, subject: &Subject) -> Option<Vec<Wake>> {
        self.plans.remove(subject).filter(|(_, reads)| view.upholds(reads)).map(|(wakes, _)| wakes)
    }

    pub fn was_told(&mut self, subject: Subject) {
        self.just_told.insert(subject);
    }
}
