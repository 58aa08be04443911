//! One party: its session, if it is one, and what it is parked on.

use fairway_model::sessions::{Focus, Park, Registration, SessionEnd, SessionStatus};
use fairway_model::{Event, Fact, Party, Recorded, Role, Seq, Stamp, Subject, TaskId, Time};

use crate::Mailbox;

#[derive(Debug, Clone, Default)]
pub struct Presence {
    pub session: Option<Registration>,
    pub registered: Stamp,
    pub ended: Option<Recorded<SessionEnd>>,
    pub parks: Vec<Recorded<Park>>,
    /// The newest fact recorded under the session's id.
    pub last_seen: Stamp,
    /// When it last asked for its news, or will stop asking.
    pub asked_until: Option<Time>,
    pub mailbox: Mailbox,
    newest: Seq,
}

impl Presence {
    pub fn apply(&mut self, fact: &Fact) {
        self.mailbox.apply(fact);
        self.newest = fact.seq;
        match &fact.event {
            Event::SessionRegistered(registration) => {
                (self.session, self.ended) = (Some((**registration).clone()), None);
                self.registered = fact.stamp();
                self.last_seen = self.last_seen.max(fact.stamp());
            }
            Event::ProcessExited { task_id } => {
                if let Some(session) = &mut self.session {
                    (session.pid, session.pid_origin, session.task_id) = (None, None, task_id.clone());
                }
            }
            Event::SessionEnded(end) => {
                self.ended = Some(fact.recorded(end.clone()));
                self.parks.clear();
            }
            Event::Parked(park) => {
                // No wake reaches a user, so nothing else would ever clear the parks that one has left.
                let forgets = matches!(fact.subject, Subject::Party(Party::User(_)));
                self.parks.retain(|old| old.focus != park.focus && !(forgets && old.listening_until <= fact.at));
                self.parks.push(fact.recorded((**park).clone()));
                self.asked_until = Some(park.listening_until);
            }
            Event::Unparked { park } => {
                self.parks.retain(|old| old.id != *park);
                self.asked_until = Some(fact.at);
            }
            _ => {}
        }
    }

    /// The registration of a session that has not ended.
    pub fn live_session(&self) -> Option<&Registration> {
        self.session.as_ref().filter(|_| self.ended.is_none())
    }

    pub fn is_live(&self) -> bool {
        self.live_session().is_some() || !self.parks.is_empty()
    }

    /// A session that ended in good order has nothing more to say of its task.
    pub fn can_be_news(&self) -> bool {
        self.is_live() || self.ended.as_ref().is_some_and(|end| end.status != SessionStatus::Ended)
    }

    pub fn role(&self) -> Option<&Role> {
        let parked_as = || self.parks.iter().rev().find_map(|park| park.role.as_ref());
        self.session.as_ref().map(|session| &session.role).or_else(parked_as)
    }

    /// The tasks that it works on or is parked on.
    pub fn tasks(&self) -> impl Iterator<Item = &TaskId> {
        let parked_on = self.parks.iter().filter_map(|park| park.focus.task_id());
        self.session.iter().filter_map(|session| session.task_id.as_ref()).chain(parked_on)
    }

    /// The tracks that hold a wait which it is parked on.
    pub fn parked_tracks(&self) -> impl Iterator<Item = Subject> {
        self.parks.iter().filter_map(|park| match &park.focus {
            Focus::Wait { subject: track @ Subject::Track(_), .. } => Some(track.clone()),
            _ => None,
        })
    }

    /// The first fact that still bears on its state, so that a long-lived party costs no more to read than a new one.
    pub fn replay_from(&self) -> Seq {
        let registered = self.session.as_ref().map(|_| self.registered.seq);
        self.parks.iter().map(|park| park.id).chain(registered).min().unwrap_or(self.newest)
    }
}
