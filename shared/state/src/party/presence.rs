//! One party: its session, if it is one, and what it is parked on.

use fairway_model::sessions::{Activity, Doing, Focus, Park, ParkReason, Registration, SessionEnd, SessionStatus};
use fairway_model::spending::Meter;
use fairway_model::{Event, Fact, Party, Recorded, Role, Seq, Stamp, Subject, TaskId, Time};

use super::trail::Trail;
use crate::{Mailbox, Replay};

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
    /// With none, no hook has reported a turn of this process.
    pub activity: Option<Recorded<Activity>>,
    /// The wakes that its current turn was given.
    pub woken_by: Vec<Woken>,
    /// When its process was found gone, unless another has registered since.
    pub exited: Option<Stamp>,
    /// How far the tokens of the thread with this id are counted.
    pub meter: Option<Recorded<Meter>>,
    pub mailbox: Mailbox,
    trail: Trail,
}

#[derive(Debug, Clone)]
pub struct Woken {
    pub subject: Subject,
    pub wake: Seq,
    fact: Seq,
}

impl Presence {
    pub fn apply(&mut self, fact: &Fact) {
        self.mailbox.apply(fact);

        match &fact.event {
            Event::SessionRegistered(registration) => {
                (self.session, self.ended) = (Some((**registration).clone()), None);
                (self.registered, self.exited) = (fact.stamp(), None);
                self.last_seen = self.last_seen.max(fact.stamp());
            }
            Event::ProcessExited { task_id } => {
                if let Some(session) = &mut self.session {
                    let others = session.tasks().filter(|held| Some(*held) != task_id.as_ref());
                    session.earlier_tasks = others.cloned().collect();
                    (session.pid, session.pid_origin, session.task_id) = (None, None, task_id.clone());
                }
                self.parks.retain(|park| park.reason != ParkReason::Idle);
                self.parks.iter_mut().for_each(|park| park.fact.takes_work = false);
                self.exited = Some(fact.stamp());
                self.forget_turn();
            }
            Event::Activity(activity) => {
                if activity.doing.is_mid_turn() {
                    self.parks.retain(|park| park.reason == ParkReason::Asked);
                } else {
                    self.woken_by.clear();
                }
                self.activity = Some(fact.recorded((**activity).clone()));
            }
            Event::Woken { subject, wake } => {
                self.woken_by.push(Woken { subject: subject.clone(), wake: *wake, fact: fact.seq })
            }
            Event::Metered(meter) => self.meter = Some(fact.recorded((**meter).clone())),
            Event::SessionEnded(end) => {
                self.ended = Some(fact.recorded((**end).clone()));
                self.parks.clear();
                self.forget_turn();
            }
            Event::Parked(park) => {
                // No wake reaches a user, so nothing else would ever clear the parks that one has left.
                let forgets = matches!(fact.subject, Subject::Party(Party::User(_)));
                self.parks.retain(|old| old.focus != park.focus && !(forgets && old.listening_until <= fact.at));
                self.parks.push(fact.recorded((**park).clone()));
                self.asked_until = Some(park.listening_until);
                // Asking for more shows that it has had the rest.
                self.woken_by.retain(|_| park.reason != ParkReason::Asked);
            }
            Event::Unparked { park } => {
                self.parks.retain(|old| old.id != *park);
                self.asked_until = Some(fact.at);
            }
            _ => {}
        }
        self.trail.follow(fact, &self.parks);
    }

    /// A failure outlasts the process, since the next one meets the same limit.
    fn forget_turn(&mut self) {
        self.activity.take_if(|activity| !activity.doing.is_failure());
        self.woken_by.clear();
    }

    pub fn doing(&self) -> Option<Doing> {
        self.activity.as_ref().map(|activity| activity.doing)
    }

    /// When it last did anything, or its hooks said so.
    pub fn last_sign(&self) -> Time {
        self.activity.as_ref().map_or(self.last_seen.at, |activity| activity.created_at.max(self.last_seen.at))
    }

    /// Its parks, less those that it has gone on working after.
    pub fn current_parks(&self) -> impl Iterator<Item = &Recorded<Park>> {
        let turn = self.activity.as_ref().filter(|activity| activity.doing.is_mid_turn());
        // A command that waits in the background of a turn is still listening.
        let is_over = move |park: &Recorded<Park>| {
            turn.is_some_and(|turn| park.id < turn.id && park.listening_until <= turn.created_at)
        };
        self.parks.iter().filter(move |park| !is_over(park))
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
        self.session.iter().flat_map(Registration::tasks).chain(parked_on)
    }

    /// The tracks that hold a wait which it is parked on.
    pub fn parked_tracks(&self) -> impl Iterator<Item = Subject> {
        self.parks.iter().filter_map(|park| match &park.focus {
            Focus::Wait { subject: track @ Subject::Track(_), .. } => Some(track.clone()),
            _ => None,
        })
    }

    pub fn replay(&self) -> Replay {
        let (registered, activity) = (self.session.as_ref().map(|_| self.registered.seq), self.activity.as_ref());
        // News of a session is of its last sign of life, or of a run of failed turns.
        let failing = activity.and_then(|activity| activity.failing).map(|failing| failing.since);
        let turn = activity.map(|activity| activity.id).into_iter().chain(self.woken_by.iter().map(|woken| woken.fact));
        let named = self.parks.iter().map(|park| park.id).chain(registered).chain(turn);
        let named = named.chain(self.meter.as_ref().map(|meter| meter.id));
        self.trail.replay(named, registered.into_iter().chain(failing).min().unwrap_or(0))
    }
}
