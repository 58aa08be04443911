//! News that any of a role's agents could take goes to one at a time: ready work, a review request, the role's own news.
//!
//! An offer is a fact that names who has it. It lapses after `notification_ack_timeout`, or as soon as its holder
//! cannot act, and then the next may take it.

use std::collections::{BTreeMap, BTreeSet};

use fairway_model::review::ReviewStatus;
use fairway_model::sessions::{Doing, Duty, Focus, Park, ParkReason};
use fairway_model::wakes::{NewsKind, Offer};
use fairway_model::{NewsKey, Party, Recorded, Role, Span, Subject, TaskId, Time};
use fairway_state::{Mailbox, Presence, Task, View};

use super::news::{has_left, ready_key, ready_news};
use super::{News, concerns, muted_until, news_of};
use crate::budget::holds_back;
use crate::liveness::{is_in_hand, is_resting, tasks_held_by};
use crate::tasks::is_ready;
use crate::waits::Action;

/// How long a listener needs to pass on what it has taken, and record that.
const HANDING_OVER: Span = Span::seconds(2);

/// A parked party, as one who might take an offer.
#[derive(Debug, Clone, Copy)]
pub struct Taker<'a> {
    pub party: &'a Party,
    pub park: &'a Recorded<Park>,
}

/// Where an offer stands for one taker.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Theirs,
    Open,
    /// Someone else has it, or this one has had its chance.
    Closed,
}

impl News {
    pub fn is_ready_work(&self) -> bool {
        self.wait.action == Action::ClaimTask
    }

    /// Whether `party` would hear it only as one of several, and so needs the offer.
    pub fn needs_offer(&self, party: &Party, focus: &Focus) -> bool {
        let for_its_role =
            *focus == Focus::Mine && self.actor.as_ref() != Some(party) && !matches!(party, Party::User(_));
        self.kind == NewsKind::ReviewRequested || self.is_ready_work() || for_its_role
    }
}

/// Who last had `news` offered, unless that session has ended.
pub(super) fn offeree<'a>(view: View<'a>, news: &News) -> Option<&'a Party> {
    let offer = view.mailbox(&news.wait.subject)?.offers_of(&news.key).next_back()?;
    (!view.contact(&offer.to).has_ended).then_some(&offer.to)
}

fn holds(view: View<'_>, mailbox: &Mailbox, offer: &Recorded<Offer>) -> bool {
    let last = mailbox.attempts_for(&offer.to, &offer.key).next_back().filter(|wake| wake.id > offer.id);
    let since = last.filter(|wake| wake.went_out()).map_or(offer.created_at, |wake| wake.created_at);
    let cannot_act = view.presence(&offer.to).is_some_and(|presence| {
        let left_since = presence.exited.is_some_and(|exit| exit.seq > offer.id);
        presence.ended.is_some() || left_since || presence.doing().is_some_and(Doing::is_failure)
    });
    let undeliverable = last.is_some_and(|wake| wake.state.is_failure());
    // A call can be cancelled as it takes an offer. A session gets it at its next; nothing tells a role's callers apart.
    let dropped =
        last.is_none() && !matches!(offer.to, Party::Session(_)) && view.has_passed(offer.created_at + HANDING_OVER);
    !cannot_act && !undeliverable && !dropped && !view.has_passed(view.config.response_due(since))
}

/// When a wake for the role itself last went to one agent's thread or pane.
fn pushed_to_an_agent(mailbox: &Mailbox, key: &NewsKey) -> Option<Time> {
    let push = mailbox
        .attempts(key)
        .rfind(|wake| matches!(wake.recipient, Party::Role(_)) && wake.went_out() && wake.goes_to_an_agent());
    push.map(|wake| wake.created_at)
}

/// Whether `news` is with someone other than `party` for now.
pub(super) fn is_with_another(view: View<'_>, news: &News, party: &Party) -> bool {
    is_offered_to_another(view, news, party) || has_started_another(view, news, party)
}

pub(crate) fn is_offered_to_another(view: View<'_>, news: &News, party: &Party) -> bool {
    let Some(mailbox) = view.mailbox(&news.wait.subject) else { return false };
    let last = mailbox.offers_of(&news.key).next_back();
    let pushed = pushed_to_an_agent(mailbox, &news.key).filter(|&at| last.is_none_or(|offer| offer.created_at < at));
    let taken_up =
        news.kind == NewsKind::ReviewRequested && news.wait.delivery_status == Some(ReviewStatus::ReviewAcknowledged);
    let is_others = |offer: &Recorded<Offer>| {
        offer.to != *party && (holds(view, mailbox, offer) || taken_up && !has_left(view, &offer.to))
    };
    last.is_some_and(is_others) || pushed.is_some_and(|at| taken_up || !view.has_passed(view.config.response_due(at)))
}

fn has_started_another(view: View<'_>, news: &News, party: &Party) -> bool {
    let task = news.wait.subject.task_id().and_then(|id| view.find_task(id));
    task.into_iter().flat_map(Task::running_agents).any(|run| {
        let is_for_it = match news.is_ready_work() {
            true => run.start.duty == Duty::Author,
            false => matches!(&news.actor, Some(Party::Role(role)) if *role == run.start.role),
        };
        is_for_it && !matches!(party, Party::Session(id) if *id == run.start.session_id)
    })
}

impl Taker<'_> {
    fn asked(self) -> bool {
        self.park.reason == ParkReason::Asked
    }

    /// Whether it could act on news now. A park outlasts a `wait` that timed out in the middle of a turn.
    pub fn is_free(self, view: View<'_>) -> bool {
        let is_current = |presence: &Presence| presence.current_parks().any(|park| park.id == self.park.id);
        view.presence(self.party).is_none_or(|presence| {
            // One that is asking for itself is plainly able to.
            self.asked() && !view.has_passed(self.park.listening_until)
                || !is_resting(view, presence) && is_current(presence)
        })
    }

    /// Whether it may be handed a task. One that did not ask for it must have none in hand, and no person at its side.
    pub fn takes_work(self, view: View<'_>) -> bool {
        let is_spared = || {
            view.presence(self.party).is_some_and(|presence| {
                let interruption = presence.activity.as_ref().filter(|activity| activity.doing == Doing::Interrupted);
                interruption.is_some_and(|activity| !view.has_passed(view.config.response_due(activity.created_at)))
                    || tasks_held_by(view, self.party).any(is_in_hand)
            })
        };
        self.park.takes_work && self.is_free(view) && (self.asked() || !is_spared())
    }

    pub fn standing(self, view: View<'_>, news: &News) -> Standing {
        let Some(mailbox) = view.mailbox(&news.wait.subject) else { return Standing::Closed };
        let author = news.wait.task_id.as_ref().and_then(|id| view.find_task(id)).map(Task::author_party);
        let is_session = matches!(self.party, Party::Session(_));
        if view.contact(self.party).started_for.is_some_and(|own| Some(own) != news.wait.task_id.as_ref()) {
            return Standing::Closed;
        }
        let own_work = news.kind == NewsKind::ReviewRequested && is_session && author.as_ref() == Some(self.party);
        if own_work && !self.asked() || !self.is_free(view) || is_with_another(view, news, self.party) {
            return Standing::Closed;
        }
        if holds_back(view, self.party, news.wait.task_id.as_ref()) {
            return Standing::Closed;
        }
        let Some(own) = mailbox.offers_of(&news.key).rfind(|offer| offer.to == *self.party) else {
            return Standing::Open;
        };
        let is_last = mailbox.offers_of(&news.key).next_back().is_some_and(|last| last.id == own.id);
        // Several callers can be one role. Those who were parked when one of them took it are not that one.
        let asked_again = self.asked() && self.park.id > own.id;
        match (is_last && holds(view, mailbox, own), is_session) {
            (true, _) if is_session || asked_again => Standing::Theirs,
            (true, _) => Standing::Closed,
            (false, false) => Standing::Open,
            // A turn that failed has not had it.
            (false, true) if asked_again || is_last && !mailbox.was_told(self.party, &news.key) => Standing::Theirs,
            (false, true) => Standing::Closed,
        }
    }
}

/// For a look under the write lock, since the offer was found without it.
pub fn is_still_news(view: View<'_>, news: &News) -> bool {
    let task = news.wait.task_id.as_ref().and_then(|id| view.find_task(id));
    match news.is_ready_work() {
        true => task.is_some_and(|task| is_ready(view, task) && ready_key(task) == news.key),
        false => news_of(view, &news.wait.subject).iter().any(|current| current.key == news.key),
    }
}

/// Whether `taker` is parked for such a request, and has not had this one.
pub fn could_review(view: View<'_>, request: &News, Taker { party, park }: Taker<'_>) -> bool {
    concerns(view, request, party, park.role.as_ref(), &park.focus, park.id)
        && view.mailbox(&request.wait.subject).is_some_and(|mailbox| !mailbox.was_told(party, &request.key))
}

/// Whether someone other than `party` is free to take `news`.
pub fn has_another_taker(view: View<'_>, news: &News, party: &Party) -> bool {
    let task = news.wait.task_id.as_ref().and_then(|id| view.find_task(id));
    let is_for =
        |park: &Park| task.zip(park.role.as_ref()).is_some_and(|(task, role)| view.config.hands_to(task, role));
    view.parks_near([]).filter(|(other, _)| *other != party).any(|(party, park)| {
        let taker = Taker { party, park };
        let wants_it = match news.is_ready_work() {
            true => is_for(park) && taker.takes_work(view),
            false => !view.has_passed(park.listening_until) && could_review(view, news, taker),
        };
        wants_it && taker.standing(view, news) == Standing::Open
    })
}

/// The tasks that can be claimed, kept up to date subject by subject.
#[derive(Debug, Default)]
pub struct ReadyTasks(BTreeMap<Role, BTreeSet<TaskId>>);

impl ReadyTasks {
    pub fn update(&mut self, view: View<'_>, subject: &Subject) {
        let Some(id) = subject.task_id() else { return };
        self.0.retain(|_, tasks| !tasks.remove(id) || !tasks.is_empty());
        if let Some(task) = view.find_task(id).filter(|task| is_ready(view, task)) {
            self.0.entry(task.role.clone()).or_default().insert(id.clone());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The task to tell `taker` of, best first, and whether it has that offer already.
    ///
    /// One that lets an offer lie gets no other of the tasks that it could have had then. It would hold up the backlog.
    pub fn best_among(
        &self,
        view: View<'_>,
        taker: Taker<'_>,
        wanted: impl Fn(&News) -> bool,
    ) -> Option<(News, Standing)> {
        let own = taker.park.role.as_ref();
        let of_role = self.0.iter().filter(|(role, _)| role.is_anyone() || own.is_none_or(|own| own == *role));
        let mut ids = of_role.flat_map(|(_, tasks)| tasks).peekable();
        ids.peek().filter(|_| taker.takes_work(view))?;
        let is_for_it = |task: &&Task| own.is_none_or(|own| view.config.hands_to(task, own)) && is_ready(view, task);
        let tasks = ids.filter_map(|id| view.find_task(id)).filter(is_for_it);
        let mut tasks: Vec<_> =
            tasks.filter(|task| taker.asked() || muted_until(view, Some(task.id())).is_none()).collect();
        let lying = |task: &&Task| {
            let offer =
                task.mailbox.offers.last().filter(|offer| offer.to == *taker.party && offer.key == ready_key(task))?;
            let is_theirs = taker.standing(view, &ready_news(task, taker.party)) == Standing::Theirs;
            (is_theirs && holds(view, &task.mailbox, offer)).then_some(offer.id)
        };
        let newest_lying = tasks.iter().filter_map(lying).max();
        tasks.retain(|task| lying(task).is_some() || newest_lying.is_none_or(|offer| offer < task.status_since.seq));
        tasks.sort_by_cached_key(|task| task.rank());
        tasks.into_iter().find_map(|task| {
            let news = ready_news(task, taker.party);
            let standing = taker.standing(view, &news);
            let had_it = !taker.asked() && task.mailbox.was_told(taker.party, &news.key);
            (standing != Standing::Closed && !had_it && wanted(&news)).then_some((news, standing))
        })
    }
}
