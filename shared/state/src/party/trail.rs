//! Which of a party's facts still bear on it, so that a long-lived party costs no more to read than a new one.

use fairway_model::{Event, Fact, Recorded, Seq, sessions::Park};

use crate::Replay;

/// The facts whose effect is in a presence, and that it does not name itself.
#[derive(Debug, Clone, Default)]
pub(super) struct Trail {
    newest: Seq,
    /// The last park or end of one.
    asked: Option<Seq>,
    /// What ended that park, if something else did.
    unparked: Option<Seq>,
    /// The last before the registration, and each since.
    exits: Vec<Seq>,
    end: Option<Seq>,
    mail: Vec<Seq>,
}

impl Trail {
    /// `parks` are those that `fact` has left.
    pub fn follow(&mut self, fact: &Fact, parks: &[Recorded<Park>]) {
        self.newest = fact.seq;
        match fact.event {
            Event::Parked(_) => (self.asked, self.unparked) = (Some(fact.seq), None),
            Event::Unparked { .. } => (self.asked, self.unparked) = (Some(fact.seq), Some(fact.seq)),
            Event::SessionRegistered(_) => drop(self.exits.drain(..self.exits.len().saturating_sub(1))),
            Event::ProcessExited { .. } => self.exits.push(fact.seq),
            Event::SessionEnded(_) => self.end = Some(fact.seq),
            Event::Activity(_) | Event::Metered(_) | Event::Woken { .. } => {}
            _ => self.mail.push(fact.seq),
        }
        if self.asked.is_some_and(|asked| parks.last().is_none_or(|park| park.id != asked)) {
            self.unparked.get_or_insert(fact.seq);
        }
    }

    /// With the facts that the presence `names`, and its mail since the fact `current`.
    pub fn replay(&self, names: impl Iterator<Item = Seq>, current: Seq) -> Replay {
        let own = [self.asked, self.unparked, self.end].into_iter().flatten().chain(self.exits.iter().copied());
        Replay::new(self.newest, names.chain(own).chain(self.mail.iter().copied().filter(|&seq| seq > current)))
    }
}
