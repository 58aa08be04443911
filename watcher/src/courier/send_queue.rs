//! What waits for one destination, and how much may be in flight there.

use std::collections::BTreeSet;

use fairway_shared::wakes::{Address, Outcome, Wake};
use fairway_shared::{Span, Subject, Time};

use super::CONNECTIONS;
use crate::transport::ReadBy;

pub struct SendQueue {
    pub address: Option<Address>,
    pub read_by: ReadBy,
    /// For an agent or a person: subjects whose wakes are held, and may ride along.
    pub held: BTreeSet<Subject>,
    pub in_flight: usize,
    pub closed_until: Time,
    /// Oldest news first.
    ready: BTreeSet<(Time, Subject)>,
    /// How many messages a program may have in flight. It widens while they succeed.
    window: usize,
}

impl SendQueue {
    pub const WIDEST: usize = 512;

    pub fn new(address: Option<Address>, read_by: ReadBy) -> Self {
        let (held, ready, closed_until) = Default::default();
        Self { address, read_by, held, in_flight: 0, closed_until, ready, window: CONNECTIONS }
    }

    pub fn room(&self) -> usize {
        let window = if self.read_by == ReadBy::Program { self.window } else { 1 };
        window.saturating_sub(self.in_flight)
    }

    pub fn is_open(&self, now: Time) -> bool {
        !self.ready.is_empty() && self.room() > 0 && self.closed_until <= now
    }

    pub fn is_idle(&self, now: Time) -> bool {
        self.in_flight == 0 && self.ready.is_empty() && self.held.is_empty() && self.closed_until <= now
    }

    pub fn push(&mut self, wake: &Wake) {
        self.ready.insert((wake.news[0].wait.since, wake.subject.clone()));
    }

    /// The subjects for up to `messages` messages.
    pub fn take(&mut self, messages: usize) -> BTreeSet<Subject> {
        let (mut subjects, most) = match self.read_by {
            ReadBy::Agent | ReadBy::Person if messages > 0 => (std::mem::take(&mut self.held), usize::MAX),
            ReadBy::Agent | ReadBy::Person | ReadBy::Program => (BTreeSet::new(), messages),
        };
        subjects.extend(std::iter::from_fn(|| self.ready.pop_first()).take(most).map(|(_, subject)| subject));
        subjects
    }

    pub fn land(&mut self, outcome: Option<&Outcome>, now: Time) {
        self.in_flight -= 1;
        self.window =
            if outcome.is_some_and(Outcome::went_out) { Self::WIDEST.min(self.window + 2) } else { CONNECTIONS };
        // Whatever comes next for this person would be the very message that the receiver asked us to hold.
        if let (ReadBy::Person, Some(Outcome::Failed { after: Some(pause), .. })) = (self.read_by, outcome) {
            self.closed_until = now + Span::from_millis(pause.as_millis() as i64);
        }
    }
}
