//! Pull: a parked caller asks for its own news, which needs no watcher.

use std::collections::BTreeMap;
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::{Duration, Instant};

use fairway_append::{Record, Transaction, Writer, write_followed};
use fairway_database::{Hints, UPGRADE};
use fairway_host::with_address_from_environment;
use fairway_model::review::NotificationState;
use fairway_model::sessions::{Focus, Park, ParkReason, SessionEdit};
use fairway_model::waits::Condition;
use fairway_model::wakes::{NewsKind, WakeAttempt};
use fairway_model::{Caller, Event, Fact, Party, Result, Role, Seq, Span, Subject, Time};
use fairway_rules::budget::{SPENT, holds_back};
use fairway_rules::explain::Asker;
use fairway_rules::liveness::tasks_held_by;
use fairway_rules::reach::{own_address, role_of};
use fairway_rules::waits::signature_of;
use fairway_rules::wakes::{News, Taker, add_reviewers_reason, concerns, hands_over_window, is_kept_waiting, news_of};
use fairway_state::{Changes, Task, View};
use fairway_store::{Follower, Scope};
use fairway_watching::{Landings, record_attempt};

use super::persist;
use super::untold::Untold;
use crate::sessions::{keep_session_reachable, leave_finished_tasks};
use crate::waits::find_wait;

/// How long parking, or recording that news was heard, keeps trying while the database is locked or away.
const WRITE_PATIENCE: Duration = Duration::from_secs(60);
/// How far back to look for what happened between a restore and its being noticed.
const FACTS_AFTER_A_RESTORE: Seq = 1024;

pub struct Listener {
    follower: Follower<Writer>,
    party: Party,
    park: Park,
    /// The fact that recorded the park.
    parked: Fact,
    /// What happens from this fact on is news.
    since: Seq,
    /// The timeout by a clock that cannot be set back.
    deadline: Instant,
    /// The log was replaced, and may have lost the park.
    restored: bool,
    /// The last poll failed, so the world may be old or incomplete.
    cut_off: bool,
    untold: Untold,
    landings: Landings,
    /// Started only when there is a need to sleep, because ending them takes longer than the rest of the command.
    hints: Option<(Hints, Receiver<()>)>,
}

/// The focus of parking on one wait.
pub fn focus_on_wait(writer: &mut Writer, id: &str) -> Result<Focus> {
    writer.write(|tx| find_wait(tx, id)).map(|row| Focus::Wait { wait_id: row.wait_id, subject: row.subject })
}

/// Records that the caller is parked. The park stays until the caller has had news, by pull or by a wake.
pub fn park_caller(writer: Writer, focus: Focus, timeout: Span) -> Result<Listener> {
    park_as(writer, Park::asked(focus, false), timeout)
}

/// Like [`park_caller`], with the focus, reason and readiness for work of `park`.
pub fn park_as(mut writer: Writer, park: Park, timeout: Span) -> Result<Listener> {
    writer.caller.request_id = None;
    let deadline = Instant::now() + timeout.duration();
    let goes_on = |passed| passed < WRITE_PATIENCE.min(timeout.duration());
    let (park, parked) = persist(goes_on, || record_park(&mut writer, &park, timeout))?;
    let (party, since) = (writer.caller.party(), parked.seq);
    let follower = Follower::of(writer, Scope::of_park(party.clone(), &park));
    Ok(Listener {
        follower,
        party,
        park,
        parked,
        since,
        deadline,
        restored: false,
        cut_off: false,
        untold: Untold::default(),
        landings: Landings::default(),
        hints: None,
    })
}

fn record_park(writer: &mut Writer, like: &Park, timeout: Span) -> Result<(Park, Fact)> {
    let focus = &like.focus;
    // A hook has registered the address already, and a nested agent's is not the one that it inherits.
    let asks = writer.caller.session.is_some() && like.reason == ParkReason::Asked;
    let address = asks.then(|| with_address_from_environment(SessionEdit::default()));
    let party = writer.caller.party();
    writer.write(|tx| {
        focus.task_id().map(|id| tx.task(id)).transpose()?;
        keep_session_reachable(tx, address.unwrap_or_default(), focus.task_id())?;
        leave_finished_tasks(tx)?;
        let role = tx.caller.role.clone().or_else(|| role_of(tx.view(), &party, None));
        let park = Park { role, listening_until: tx.now + timeout, ..like.clone() };
        tx.record(Subject::Party(party.clone()), Event::Parked(park.clone().into()))?;
        Ok((park, tx.last.clone().expect("a fact was just recorded")))
    })
}

impl Listener {
    /// The world as of the last poll.
    pub fn view(&self) -> View<'_> {
        self.follower.view()
    }

    pub fn listening_until(&self) -> Time {
        self.park.listening_until
    }

    /// The news that the caller has not had, most urgent first. Nothing is used up until it is confirmed.
    pub fn poll(&mut self) -> Result<Vec<News>> {
        let changes = self.poll_with_landings()?;
        let mut subjects = changes.subjects;
        self.restored |= changes.restarted;
        if self.restored {
            if self.follower.store.fact(self.parked.seq)?.as_ref() != Some(&self.parked) {
                self.park_in_restored_log()?;
            }
            (subjects, self.restored) = (self.view().subjects().collect(), false);
        }
        if changes.everything {
            self.untold.news.clear();
        }
        for subject in subjects {
            let (found, reads) = self.follower.view().recording(|view| self.news_for_caller(view, &subject));
            self.follower.watch(&subject, &reads);
            if self.park.takes_work {
                self.follower.project(&subject, |view| self.untold.ready.update(view, &subject));
            }
            match found.is_empty() {
                true => self.untold.news.remove(&subject),
                false => self.untold.news.insert(subject, found),
            };
        }
        let park = self.parked.recorded(self.park.clone());
        let mut found = self.untold.take(&mut self.follower, Taker { party: &self.party, park: &park })?;
        let caller = Caller { role: self.park.role.clone(), ..self.follower.store.caller.clone() };
        for news in &mut found {
            add_reviewers_reason(self.view(), news);
            Asker { view: self.view(), caller: &caller }.tailor_news(news);
        }
        Ok(found)
    }

    /// Work that reaches the trunk is no fact until someone looks, and no watcher may be running.
    fn poll_with_landings(&mut self) -> Result<Changes> {
        let (changes, focus) = (self.follower.poll()?, self.park.focus.task_id());
        let is_callers = |party: &Party| {
            *party == self.party || matches!(party, Party::Role(it) if Some(it) == self.park.role.as_ref())
        };
        let is_awaited = |task: &Task| {
            let mut waits = task.mailbox.open_waits().filter(|added| added.wait.condition == Condition::Landed);
            match focus == Some(task.id()) {
                true => waits.next().is_some() || task.approved_contents().next().is_some(),
                false => waits.any(|added| is_callers(&added.wait.waiter)),
            }
        };
        // What it saw is read at the next poll, which its write hints at.
        self.landings.look(&mut self.follower, &changes, is_awaited).unwrap_or_default();
        Ok(changes)
    }

    fn news_for_caller(&self, view: View<'_>, subject: &Subject) -> Vec<News> {
        let role = self.park.role.as_ref();
        let wanted = |news: &News| {
            !news.is_ready_work() && concerns(view, news, &self.party, role, &self.park.focus, self.since)
                || self.park.takes_work && hands_over_window(view, news, role)
        };
        let is_due =
            |news: &News| !self.has_had(view, news) && !holds_back(view, &self.party, news.wait.task_id.as_ref());
        news_of(view, subject).into_iter().filter(|news| wanted(news) && is_due(news)).collect()
    }

    /// The log's numbers have changed, so times tell which of its facts came while the caller was listening.
    fn park_in_restored_log(&mut self) -> Result<()> {
        let (left, store) = (self.time_left(), &mut self.follower.store);
        let (park, parked) = record_park(store, &self.park, Span::from_millis(left.as_millis() as i64))?;
        let mut missed = store.facts_after(None, parked.seq - FACTS_AFTER_A_RESTORE, FACTS_AFTER_A_RESTORE)?;
        missed.retain(|fact| fact.at >= self.parked.at);
        let subjects = missed.iter().map(|fact| fact.subject.clone()).collect();
        write_followed(&mut self.follower, |tx| tx.load(Scope::Subjects(subjects)))?;
        self.since = missed.first().map_or(parked.seq, |fact| fact.seq);
        (self.park, self.parked) = (park, parked);
        Ok(())
    }

    /// Polls until there is news, for `patience` at most. Empty when that, or the park's timeout, runs out.
    ///
    /// A database that is locked, away, missing or damaged may be back in time, so that fails only at the timeout.
    pub fn wait(&mut self, patience: Duration) -> Result<Vec<News>> {
        let started = Instant::now();
        loop {
            let polled = self.poll();
            self.cut_off = polled.is_err();
            let left = self.time_left().min(patience.saturating_sub(started.elapsed()));
            match polled {
                Ok(news) if !news.is_empty() => {
                    // They can end while the news is handed over.
                    self.hints = None;
                    return Ok(news);
                }
                Err(error) if self.has_timed_out() || error.hint.as_deref() == Some(UPGRADE) => return Err(error),
                _ if left.is_zero() => return self.end_listening_in_time().map(|()| Vec::new()),
                _ => self.sleep(left),
            }
        }
    }

    /// After the clock was set back, the park would pass for a listener long after its timeout, and hold up wakes.
    fn end_listening_in_time(&mut self) -> Result<()> {
        let overrun = self.park.listening_until.since(self.follower.store.now());
        if self.has_timed_out() && overrun > Span::seconds(1) {
            self.stop_listening()?;
        }
        Ok(())
    }

    /// Either clock ends it: the steady one stands still while a laptop sleeps.
    fn time_left(&self) -> Duration {
        let by_the_record = self.park.listening_until.since(self.follower.store.now()).duration();
        by_the_record.min(self.deadline.saturating_duration_since(Instant::now()))
    }

    /// The first call does not sleep: a fact may have come before the hints began.
    fn sleep(&mut self, longest: Duration) {
        if let Some((_, hinted)) = &self.hints {
            // A deadline that is due stays due while the database is away.
            let pause = if self.cut_off { Hints::POLL / 4 } else { self.follower.pause() };
            return hinted.recv_timeout(pause.min(longest)).unwrap_or_default();
        }
        let (hint, hinted) = sync_channel(1);
        let hints = Hints::start(&self.follower.store.project.database, move || hint.try_send(()).unwrap_or_default());
        self.hints = Some((hints, hinted));
    }

    /// Leaves the caller parked, for a wake to reach.
    pub fn stop_listening(&mut self) -> Result<()> {
        if self.is_parked() {
            (self.park, self.parked) = record_park(&mut self.follower.store, &self.park, Span::ZERO)?;
        }
        Ok(())
    }

    pub fn has_timed_out(&self) -> bool {
        self.time_left().is_zero()
    }

    /// False once a wake, a newer park or the session's end has taken this park's place.
    pub fn is_parked(&self) -> bool {
        self.cut_off || self.view().parks().any(|(_, park)| park.id == self.parked.seq)
    }

    pub fn is_kept_waiting(&self) -> bool {
        self.cut_off || is_kept_waiting(self.view(), &self.party, self.park.role.as_ref())
    }

    /// What to tell a caller that got no news, if a budget is why it would get none.
    pub fn budget_hint(&self) -> Option<&'static str> {
        let held = tasks_held_by(self.view(), &self.party).map(Task::id).chain(self.park.focus.task_id());
        let is_held = held.map(Some).chain([None]).any(|task| holds_back(self.view(), &self.party, task));
        is_held.then_some(SPENT)
    }

    pub fn writer(&mut self) -> &mut Writer {
        &mut self.follower.store
    }

    pub fn into_writer(self) -> Writer {
        self.follower.store
    }

    /// A push counts only if it went to the caller itself, and not while the caller was listening here.
    fn has_had(&self, view: View<'_>, news: &News) -> bool {
        let own_target = own_address(view, &self.party).map(|address| address.target);
        let role = self.park.role.clone().map(Party::Role);
        let mut attempts = view.mailbox(&news.wait.subject).into_iter().flat_map(|mailbox| mailbox.attempts(&news.key));
        attempts.any(|wake| {
            let through_role =
                role.as_ref() == Some(&wake.recipient) && own_target.is_some() && wake.target == own_target;
            let pushed_meanwhile = wake.id > self.since && wake.provider.as_deref() != Some(PULL);
            wake.went_out() && !wake.stand_in && !pushed_meanwhile && (wake.recipient == self.party || through_role)
        })
    }

    /// Records `news` as delivered. Call it after the news was handed over, so that a killed caller loses nothing.
    pub fn confirm(&mut self, news: &[News]) -> Result<()> {
        let mut by_subject: BTreeMap<_, Vec<_>> = BTreeMap::new();
        news.iter().for_each(|news| {
            by_subject
                .entry((&news.wait.subject, news.kind == NewsKind::ReviewRequested))
                .or_default()
                .push(news.clone())
        });
        let (party, role) = (&self.party, self.park.role.as_ref());
        let (wants_work, parked) = (self.park.takes_work, self.parked.seq);
        let record = |tx: &mut Transaction<'_>| {
            by_subject.iter().try_for_each(|((subject, _), news)| {
                let attempt = pulled(&tx.view(), party, role, news);
                record_attempt(tx, subject, news, attempt)
            })?;
            if wants_work && tx.view().parks().any(|(_, park)| park.id == parked) {
                tx.record(Subject::Party(party.clone()), Event::Unparked { park: parked })?;
            }
            Ok(())
        };
        persist(|passed| passed < WRITE_PATIENCE, || write_followed(&mut self.follower, record))
    }
}

const PULL: &str = "wait_block";

fn pulled(view: &View<'_>, party: &Party, role: Option<&Role>, news: &[News]) -> WakeAttempt {
    let keys = || news.iter().map(|news| &news.key);
    WakeAttempt {
        recipient: party.clone(),
        also_told: role.cloned().map(Party::Role).filter(|role| role != party).into_iter().collect(),
        kind: news[0].kind,
        signature: signature_of(*view, &news[0].wait, party, keys()),
        keys: keys().cloned().collect(),
        news_at: news.iter().map(|news| news.wait.since).min(),
        as_of: view.head(),
        state: NotificationState::NotificationDelivered,
        provider: Some(PULL.into()),
        target: Some(party.name().into()),
        reason: None,
        retry: None,
        stand_in: false,
    }
}
