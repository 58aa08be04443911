//! The part of a party that others read, and how a fact changes that.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use fairway_model::sessions::{Pane, Thread};
use fairway_model::{Party, Role, Seq, TaskId};

use super::{Presence, Roster, Tie};
use crate::Source;

/// Who a party is and where it is reached. Unlike its presence, this does not change with all that it does.
#[derive(Debug, Clone, Copy, Default, Hash)]
pub struct Contact<'a> {
    pub role: Option<&'a Role>,
    pub thread: Option<&'a Thread>,
    pub pane: Option<&'a Pane>,
    pub has_ended: bool,
    pub started_for: Option<&'a TaskId>,
}

impl Contact<'_> {
    /// Whether its news passes to whoever has its role. That of a started session waits for its next turn.
    pub fn leaves_its_news(&self) -> bool {
        self.has_ended && self.started_for.is_none()
    }
}

impl Presence {
    pub fn contact(&self) -> Contact<'_> {
        let session = self.session.as_ref();
        Contact {
            role: self.role(),
            thread: session.and_then(|session| session.thread.as_ref()),
            pane: session.and_then(|session| session.pane.as_ref()),
            has_ended: self.ended.is_some(),
            started_for: session.and_then(|session| session.started_for.as_ref()),
        }
    }
}

/// What can be read of a party without reading its subject.
pub(crate) struct Footprint {
    contact: u64,
    /// With a park's id, and whether it takes work.
    ties: BTreeSet<(Tie, Option<(Seq, bool)>)>,
    answers_for: Option<Role>,
}

impl Footprint {
    pub fn of(party: &Party, presence: &Presence, roster: &Roster) -> Self {
        let mut hasher = DefaultHasher::new();
        presence.contact().hash(&mut hasher);
        let parks = presence.parks.iter().map(|park| (Tie::of_park(park), Some((park.id, park.takes_work))));
        Self {
            contact: hasher.finish(),
            ties: parks.chain(presence.session_ties().map(|tie| (tie, None))).collect(),
            answers_for: presence.role().filter(|role| roster.answering_for(role) == Some(party)).cloned(),
        }
    }

    pub fn changes_to(&self, after: &Self, party: &Party) -> Vec<Source> {
        let mut changed = Vec::from_iter((self.contact != after.contact).then(|| Source::Contact(party.clone())));
        if self.answers_for != after.answers_for {
            changed.extend(self.answers_for.iter().chain(&after.answers_for).cloned().map(Source::Answering));
        }
        for (tie, _) in self.ties.symmetric_difference(&after.ties) {
            match tie {
                Tie::About(subject) | Tie::Left(subject, _) => changed.push(Source::Subject(subject.clone())),
                Tie::Listens(role) => changed.extend([Source::Listeners(role.clone()), Source::Listeners(None)]),
                Tie::Answers(..) => {}
            }
        }
        changed
    }
}
