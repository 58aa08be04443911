//! What each party bears on, so that a question about one task need neither read nor scan everyone present.

use std::collections::{BTreeMap, BTreeSet};

use fairway_model::sessions::{Focus, Park};
use fairway_model::{Party, Recorded, Role, Seq, Subject};

use super::Presence;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tie {
    /// Its session is, or was, on the task, or it is parked on the subject.
    About(Subject),
    /// It is parked on something that news of any subject can be about.
    Listens,
    /// A live session with an address, which the role's wakes go to unless another registered later.
    Answers(Role, Seq),
}

impl Presence {
    pub fn ties(&self) -> Vec<Tie> {
        let of_park = |park: &Recorded<Park>| match &park.focus {
            Focus::Task(id) => Tie::About(id.into()),
            Focus::Wait { subject, .. } => Tie::About(subject.clone()),
            Focus::Mine | Focus::Track(_) | Focus::Domain(_) => Tie::Listens,
        };
        let tasks = self.session.iter().flat_map(|session| session.tasks());
        let mut ties: Vec<_> = self.parks.iter().map(of_park).chain(tasks.map(|id| Tie::About(id.into()))).collect();
        let addressed = self.live_session().filter(|session| session.thread.is_some() || session.pane.is_some());
        ties.extend(addressed.map(|session| Tie::Answers(session.role.clone(), self.registered.seq)));
        ties
    }
}

/// The parties of a world, by their ties.
#[derive(Debug, Clone, Default)]
pub struct Roster(BTreeMap<Tie, BTreeSet<Party>>);

impl Roster {
    /// Changes a party's presence, and files it anew.
    pub fn update(&mut self, party: &Party, presence: &mut Presence, change: impl FnOnce(&mut Presence)) {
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

    pub fn with(&self, tie: &Tie) -> impl Iterator<Item = &Party> + use<'_> {
        self.0.get(tie).into_iter().flatten()
    }

    /// The session that a role's wakes go to.
    pub fn answering_for(&self, role: &Role) -> Option<&Party> {
        let registrations = Tie::Answers(role.clone(), Seq::MIN)..=Tie::Answers(role.clone(), Seq::MAX);
        self.0.range(registrations).next_back()?.1.first()
    }
}
