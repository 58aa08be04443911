//! What waits for one destination, and how much may be in flight there.

use std::collections::BTreeSet;

use fairway_model::wakes::Outcome;
use fairway_model::{Span, Subject, Time};
use fairway_rules::reach::Address;
use fairway_rules::wakes::Wake;

use super::CONNECTIONS;
use crate::transport::{ReadBy, http};

/// How long a program's first message goes alone, in case the answer is to send no more.
const TRIAL: Span = Span::seconds(2);
/// A person's message waits until news has stopped coming for a moment, so that a burst makes one message.
const LULL: Span = Span::seconds(1);
const LONGEST_GATHERING: Span = Span::seconds(3);
/// How long a receiver that says it is gone is left alone.
const GONE_FOR: Span = Span::hours(1);

pub struct SendQueue {
    pub address: Option<Address>,
    pub read_by: ReadBy,
    /// For an agent or a person: subjects whose wakes are held, and may ride along.
    pub held: BTreeSet<Subject>,
    pub closed_until: Time,
    in_flight: usize,
    /// Oldest news first.
    ready: BTreeSet<(Time, Subject)>,
    /// How many messages a program may have in flight. It widens while they succeed.
    window: Window,
    gone_until: Time,
}

#[derive(Clone, Copy)]
enum Window {
    /// With the time that the first message left.
    Trial(Option<Time>),
    Open(usize),
}

impl SendQueue {
    pub const WIDEST: usize = 512;

    pub fn new(address: Option<Address>, read_by: ReadBy) -> Self {
        let (held, ready, closed_until, gone_until) = Default::default();
        Self { address, read_by, held, in_flight: 0, closed_until, ready, window: Window::Trial(None), gone_until }
    }

    pub fn is_sending(&self) -> bool {
        self.in_flight > 0
    }

    pub fn room(&self, now: Time) -> usize {
        let window = match (self.read_by, self.window) {
            (ReadBy::Agent | ReadBy::Person, _) => 1,
            (ReadBy::Program, Window::Trial(began)) if began.is_none_or(|began| now < began + TRIAL) => 1,
            (ReadBy::Program, Window::Trial(_)) => CONNECTIONS,
            (ReadBy::Program, Window::Open(window)) => window,
        };
        window.saturating_sub(self.in_flight)
    }

    pub fn is_open(&self, now: Time) -> bool {
        !self.ready.is_empty() && self.room(now) > 0 && self.closed_until <= now
    }

    pub fn is_gone(&self, now: Time) -> bool {
        now < self.gone_until
    }

    pub fn is_gathering(&self, now: Time) -> bool {
        let (Some((oldest, _)), Some((newest, _))) = (self.ready.first(), self.ready.last()) else { return false };
        self.read_by == ReadBy::Person && *newest <= now && now < (*newest + LULL).min(*oldest + LONGEST_GATHERING)
    }

    pub fn is_idle(&self, now: Time) -> bool {
        let is_empty = self.in_flight == 0 && self.ready.is_empty() && self.held.is_empty();
        is_empty && self.closed_until <= now && !self.is_gone(now)
    }

    pub fn reopen(&mut self) {
        (self.closed_until, self.gone_until) = Default::default();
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

    pub fn depart(&mut self, now: Time) {
        self.in_flight += 1;
        if let Window::Trial(began) = &mut self.window {
            began.get_or_insert(now);
        }
    }

    pub fn land(&mut self, outcome: Option<&Outcome>, now: Time) {
        self.in_flight -= 1;
        self.window = match (outcome, self.window) {
            (Some(outcome), _) if http::stops_the_rest(outcome) => Window::Trial(None),
            (Some(outcome), Window::Open(window)) if outcome.went_out() => Window::Open(Self::WIDEST.min(window + 2)),
            // It left before the receiver asked for no more.
            (_, Window::Trial(None)) => Window::Trial(None),
            _ => Window::Open(CONNECTIONS),
        };
        if outcome == Some(&http::gone()) {
            self.gone_until = now + GONE_FOR;
        }
    }
}
