//! What each party bears on, so that a question about one task need neither read nor scan everyone present.

use std::collections::{BTreeMap, BTreeSet};

use fairway_model::sessions::{Focus, Park};
use fairway_model::{Party, Role, Seq, Subject};

use super::Presence;

/// How many of a task's ended sessions still count, the last to end first.
pub const ENDED_SESSIONS_KEPT: usize = 10;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tie {
    /// Its session is on the task, or it is parked on the subject.
    About(Subject),
    /// Its session was on the task when that fact ended it.
    Left(Subject, Seq),
    /// A live session with an address, which the role's wakes go to unless another registered later.
    Answers(Role, Seq),
    /// It is parked, in this role, on something that news of any subject can be about.
    Listens(Option<Role>),
}

impl Tie {
    pub(crate) fn of_park(park: &Park) -> Self {
        match &park.focus {
            Focus::Task(id) => Self::About(id.into()),
            Focus::Wait { subject, .. } => Self::About(subject.clone()),
            Focus::Domain(domain) => Self::Listens(Some(domain.as_role())),
            Focus::Mine | Focus::Track(_) => Self::Listens(park.role.clone()),
        }
    }
}

impl Presence {
    pub(crate) fn session_ties(&self) -> impl Iterator<Item = Tie> {
        let tasks = self.session.iter().flat_map(|session| session.tasks()).map(|id| match &self.ended {
            Some(end) => Tie::Left(id.into(), end.id),
            None => Tie::About(id.into()),
        });
        let addressed = self.live_session().filter(|session| session.thread.is_some() || session.pane.is_some());
        let addressed = addressed.filter(|session| session.started_for.is_none());
        tasks.chain(addressed.map(|session| Tie::Answers(session.role.clone(), self.registered.seq)))
    }

    pub fn ties(&self) -> impl Iterator<Item = Tie> {
        self.parks.iter().map(|park| Tie::of_park(park)).chain(self.session_ties())
    }
}

/// The parties of a world, by their ties.
#[derive(Debug, Clone, Default)]
pub struct Roster(BTreeMap<Tie, BTreeSet<Party>>);

impl Roster {
    /// Changes a party's presence, and files it anew.
    pub(crate) fn update(&mut self, party: &Party, presence: &mut Presence, change: impl FnOnce(&mut Presence)) {
        for tie in presence.ties() {
            if self.0.get_mut(&tie).is_some_and(|parties| parties.remove(party) && parties.is_empty()) {
                self.0.remove(&tie);
            }
        }
        change(presence);
        for tie in presence.ties() {
            self.0.entry(tie).or_default().insert(party.clone());
        }
    }

    pub(crate) fn with(&self, tie: &Tie) -> impl Iterator<Item = &Party> + use<'_> {
        self.0.get(tie).into_iter().flatten()
    }

    pub(crate) fn listeners(&self) -> impl Iterator<Item = &Party> {
        self.0.range(Tie::Listens(None)..).flat_map(|(_, parties)| parties)
    }

    /// Those that are on the subject or parked on it, and the last sessions to have left it.
    pub fn around(&self, subject: &Subject) -> BTreeSet<&Party> {
        let left = self.0.range(Tie::Left(subject.clone(), Seq::MIN)..=Tie::Left(subject.clone(), Seq::MAX));
        let left = left.rev().take(ENDED_SESSIONS_KEPT).flat_map(|(_, parties)| parties);
        self.with(&Tie::About(subject.clone())).chain(left).collect()
    }

    /// The session that a role's wakes go to.
    pub(crate) fn answering_for(&self, role: &Role) -> Option<&Party> {
        let registrations = Tie::Answers(role.clone(), Seq::MIN)..=Tie::Answers(role.clone(), Seq::MAX);
        self.0.range(registrations).next_back()?.1.first()
    }
}
