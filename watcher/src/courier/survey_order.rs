//! The order in which subjects are surveyed, so that in a burst each wake is planned once before it is sent.

use std::collections::{BTreeSet, HashMap, HashSet};

use fairway_model::{Seq, Subject};
use fairway_rules::wakes::Wake;
use fairway_state::Changes;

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
    /// The plans of subjects that have not changed since their survey, as of the fact `head`.
    plans: HashMap<Subject, Vec<Wake>>,
    head: Seq,
}

impl SurveyOrder {
    pub fn is_empty(&self) -> bool {
        self.changed.is_empty() && self.told.is_empty()
    }

    /// Whether more wakes may be due than have been queued.
    pub fn is_behind(&self) -> bool {
        !self.changed.is_empty()
    }

    /// Takes up `changes`, which reach to the fact `head`, and gives the subjects to survey now.
    pub fn next(&mut self, changes: &Changes, head: Seq, busy: bool) -> Vec<Subject> {
        self.head = head;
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

    pub fn keep(&mut self, subject: Subject, wakes: Vec<Wake>) {
        // A follower is not told of every park that ends, so a wake for a party that is merely parked is not kept.
        let must_act = |wake: &Wake| wake.news.iter().all(|news| news.actor.as_ref() == Some(&wake.recipient));
        if !wakes.is_empty() && self.plans.len() < KEPT && wakes.iter().all(must_act) {
            self.plans.insert(subject, wakes);
        }
    }

    /// Call it under the write lock. What facts since the last poll have changed is not known yet.
    pub fn trust_plans_at(&mut self, head: Seq) {
        if head != self.head {
            self.forget_plans();
        }
    }

    pub fn forget_plans(&mut self) {
        self.plans.clear();
    }

    pub fn take_plan(&mut self, subject: &Subject) -> Option<Vec<Wake>> {
        self.plans.remove(subject)
    }

    pub fn was_told(&mut self, subject: Subject) {
        self.just_told.insert(subject);
    }
}
