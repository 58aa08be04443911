//! What each party bears on, so that a question about one task need neither read nor scan everyone present.

use std::collections::{BTreeMap, BTreeSet};

use super::{Focus, Park, Presence, Registration};
use crate::wakes::Address;
use crate::{Party, Recorded, Role, Seq, SessionId, Subject, TaskId, View};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Tie {
    /// Its session is, or was, on the task, or it is parked on the subject.
    About(Subject),
    /// It is parked on something that news of any subject can be about.
    Listens,
    /// A live session with an address, which the role's wakes go to unless another registered later.
    Answers(Role, Seq),
}

impl Presence {
    pub(crate) fn ties(&self) -> Vec<Tie> {
        let of_park = |park: &Recorded<Park>| match &park.focus {
            Focus::Task(id) => Tie::About(id.into()),
            Focus::Wait { subject, .. } => Tie::About(subject.clone()),
            Focus::Mine | Focus::Track(_) | Focus::Domain(_) => Tie::Listens,
        };
        let task = self.session.as_ref().and_then(|session| session.task_id.as_ref());
        let mut ties: Vec<_> = self.parks.iter().map(of_park).chain(task.map(|id| Tie::About(id.into()))).collect();
        let addressed = self.live_session().filter(|session| Address::of_session(session).is_some());
        ties.extend(addressed.map(|session| Tie::Answers(session.role.clone(), self.registered.seq)));
        ties
    }
}

/// The parties of a world, by their ties.
#[derive(Debug, Clone, Default)]
pub(crate) struct Roster(BTreeMap<Tie, BTreeSet<Party>>);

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

impl<'a> View<'a> {
    pub(crate) fn session_of(&self, party: &Party) -> Option<(&'a SessionId, &'a Presence, &'a Registration)> {
        match self.world.parties.get_key_value(party)? {
            (Party::Session(id), presence) => Some((id, presence, presence.session.as_ref()?)),
            (Party::Role(_) | Party::User(_) | Party::Escalation, _) => None,
        }
    }

    /// The sessions that are on a task, ended ones too.
    pub(crate) fn sessions_attached(
        &self,
        task: &TaskId,
    ) -> impl Iterator<Item = (&'a SessionId, &'a Presence, &'a Registration)> + use<'a> {
        let (view, task) = (*self, task.clone());
        let tied = self.world.roster.with(&Tie::About((&task).into())).filter_map(move |party| view.session_of(party));
        tied.filter(move |(.., session)| session.task_id.as_ref() == Some(&task))
    }

    /// Every park that news of these subjects could concern, and perhaps others.
    pub(crate) fn parks_near<S: IntoIterator<Item = Subject>>(
        &self,
        subjects: S,
    ) -> impl Iterator<Item = (&'a Party, &'a Recorded<Park>)> + use<'a, S> {
        let (world, ties) = (self.world, subjects.into_iter().map(Tie::About).chain([Tie::Listens]));
        let parties: BTreeSet<_> = ties.flat_map(|tie| world.roster.with(&tie)).collect();
        parties.into_iter().flat_map(move |party| world.parties[party].parks.iter().map(move |park| (party, park)))
    }
}
