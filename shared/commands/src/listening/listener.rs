//! Pull: a parked caller asks for its own news, which needs no watcher.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use fairway_append::{Record, Transaction, Writer, write_followed};
use fairway_database::UPGRADE;
use fairway_host::with_address_from_environment;
use fairway_model::review::NotificationState;
use fairway_model::sessions::{Focus, Park, ParkReason, SessionEdit};
use fairway_model::wakes::{NewsKind, WakeAttempt};
use fairway_model::{Caller, Event, Fact, Party, Result, Role, Seq, Span, Subject, Time};
use fairway_rules::budget::{SPENT, holds_back};
use fairway_rules::explain::Asker;
use fairway_rules::liveness::tasks_held_by;
use fairway_rules::reach::role_of;
use fairway_rules::waits::signature_of;
use fairway_rules::wakes::{News, ReadyTasks, Taker, add_reviewers_reason, is_kept_waiting, news_of};
use fairway_state::{Changes, Task, View};
use fairway_store::{Follower, Scope};
use fairway_watching::{Landings, record_attempt};

use super::interest::{Interest, PULL};
use super::notes::Note;
use super::sleep::Sleep;
use super::untold::Untold;
use super::{Admission, persist};
use crate::sessions::{keep_session_reachable, leave_finished_tasks};
use crate::waits::find_wait;

/// How long parking, or recording that news was heard, keeps trying while the database is locked or away.
const WRITE_PATIENCE: Duration = Duration::from_secs(60);
/// How far back to look for what happened between a restore and its being noticed.
const FACTS_AFTER_A_RESTORE: Seq = 1024;

pub struct Listener {
    follower: Follower<Writer>,
    interest: Interest,
    /// The timeout by a clock that cannot be set back.
    deadline: Instant,
    /// The log was replaced, and may have lost the park.
    restored: bool,
    /// The last poll failed, so the world may be old or incomplete.
    cut_off: bool,
    untold: Untold,
    ready: ReadyTasks,
    landings: Landings,
    sleep: Sleep,
}

/// The focus of parking on one wait.
pub fn focus_on_wait(writer: &mut Writer, id: &str) -> Result<Focus> {
    writer.write(|tx| find_wait(tx, id)).map(|row| Focus::Wait { wait_id: row.wait_id, subject: row.subject })
}

/// Records that the caller is parked. The park stays until the caller has had news, by pull or by a wake.
///
/// `park` gives its focus, its reason and the readiness for work.
pub fn park_as(mut writer: Writer, park: Park, timeout: Span) -> Result<Listener> {
    writer.caller.request_id = None;
    let deadline = Instant::now() + timeout.duration();
    let goes_on = |passed| passed < WRITE_PATIENCE.min(timeout.duration());
    let (park, parked) = persist(goes_on, || record_park(&mut writer, &park, timeout))?;
    let (party, since) = (writer.caller.party(), parked.seq);
    let follower = Follower::of(writer, Scope::of_park(party.clone(), &park));
    Ok(Listener {
        follower,
        interest: Interest { party, park, parked, since },
        deadline,
        restored: false,
        cut_off: false,
        untold: Untold::default(),
        ready: ReadyTasks::default(),
        landings: Landings::default(),
        sleep: Sleep::default(),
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
        keep_session_reachable(tx, address.clone().unwrap_or_default(), focus.task_id())?;
        leave_finished_tasks(tx)?;
        let role = tx.caller.role.clone().or_else(|| role_of(tx.view(), &party, None));
        let park = Park { role, listening_until: tx.now + timeout, ..like.clone() };
        tx.record(Subject::Party(party.clone()), Event::Parked(park.clone().into()))?;
        Ok((park, tx.last.clone().expect("a fact was just recorded")))
    })
}

impl Listener {
    /// Holds `admission` until the listener sleeps or ends.
    pub fn admitted(mut self, admission: Admission) -> Self {
        self.sleep.admission = Some(admission);
        self
    }

    /// The world as of the last poll.
    pub fn view(&self) -> View<'_> {
        self.follower.view()
    }

    pub fn listening_until(&self) -> Time {
        self.interest.park.listening_until
    }

    /// The news that the caller has not had, most urgent first. Nothing is used up until it is confirmed.
    pub fn poll(&mut self) -> Result<Vec<News>> {
        self.wake();
        let changes = self.follower.poll()?;
        // What it saw is read at the next poll, which its write hints at.
        self.look_for_landings(&changes);
        let mut subjects = changes.subjects;
        self.restored |= changes.restarted;
        if self.restored {
            if self.follower.store.fact(self.interest.parked.seq)?.as_ref() != Some(&self.interest.parked) {
                self.park_in_restored_log()?;
            }
            (subjects, self.restored) = (self.view().subjects().collect(), false);
        }
        if changes.everything {
            self.untold.news.clear();
        }
        for subject in subjects {
            let found = self.follower.project(&subject, |view| {
                if self.interest.park.takes_work {
                    self.ready.update(view, &subject);
                }
                self.interest.untold_among(view, &news_of(view, &subject))
            });
            self.untold.set(&subject, found);
        }
        let taker = Taker { party: &self.interest.party, park: &self.interest.recorded_park() };
        let mut found = self.untold.take(&mut self.follower, &self.ready, taker)?;
        let caller = Caller { role: self.interest.park.role.clone(), ..self.follower.store.caller.clone() };
        for news in &mut found {
            add_reviewers_reason(self.view(), news);
            Asker { view: self.view(), caller: &caller }.tailor_news(news);
        }
        Ok(found)
    }

    /// Work that reaches the trunk is no fact until someone looks, and no watcher may be running.
    fn look_for_landings(&mut self, changes: &Changes) -> bool {
        let is_awaited = |task: &Task| self.interest.awaits_landing(task);
        self.landings
            .look_and(&mut self.follower, changes, is_awaited, |project| self.sleep.wake(project))
            .unwrap_or_default()
    }

    /// The log's numbers have changed, so times tell which of its facts came while the caller was listening.
    fn park_in_restored_log(&mut self) -> Result<()> {
        let (left, store) = (self.time_left(), &mut self.follower.store);
        let (park, parked) = record_park(store, &self.interest.park, Span::from_millis(left.as_millis() as i64))?;
        let mut missed = store.facts_after(None, parked.seq - FACTS_AFTER_A_RESTORE, FACTS_AFTER_A_RESTORE)?;
        missed.retain(|fact| fact.at >= self.interest.parked.at);
        let subjects = missed.iter().map(|fact| fact.subject.clone()).collect();
        write_followed(&mut self.follower, |tx| tx.load(Scope::Subjects(subjects)))?;
        self.interest.since = missed.first().map_or(parked.seq, |fact| fact.seq);
        (self.interest.park, self.interest.parked) = (park, parked);
        Ok(())
    }

    /// Polls until there is news, for `patience` at most. Empty when that, or the park's timeout, runs out.
    ///
    /// A database that is locked, away, missing or damaged may be back in time, so that fails only at the timeout.
    pub fn wait(&mut self, patience: Duration) -> Result<Vec<News>> {
        let started = Instant::now();
        loop {
            if !self.sleeps_on() {
                let polled = self.poll();
                self.cut_off = polled.is_err();
                match polled {
                    Ok(news) if !news.is_empty() => {
                        self.sleep.end_hints();
                        return Ok(news);
                    }
                    Err(error) if self.has_timed_out() || error.hint.as_deref() == Some(UPGRADE) => return Err(error),
                    _ => {}
                }
            }
            if self.has_timed_out() || patience.is_zero() {
                return self.end_listening_in_time().map(|()| Vec::new());
            }
            self.settle();
            match self.time_left().min(patience.saturating_sub(started.elapsed())) {
                Duration::ZERO if !self.has_timed_out() => return Ok(Vec::new()),
                left => self.sleep.pause(&mut self.follower, left, self.cut_off),
            }
        }
    }

    /// Whether the last poll still stands, after a look at git.
    fn sleeps_on(&mut self) -> bool {
        self.sleep.is_undisturbed(&self.follower.store.project)
            && !self.has_timed_out()
            && !self.look_for_landings(&Changes::default())
            // It has woken to record what it saw, even if that failed.
            && self.sleep.has_hung_up()
    }

    fn settle(&mut self) {
        let Self { interest, untold, cut_off, .. } = self;
        self.sleep.settle(&mut self.follower, |follower| {
            let view = (!*cut_off).then(|| follower.view())?;
            let may_end_early = interest.park.reason != ParkReason::Asked && !interest.park.takes_work;
            let kept_waiting_by = || view.subjects().find(|subject| interest.is_kept_waiting_by(view, subject));
            Some(Note {
                interest: interest.clone(),
                head: view.head(),
                is_parked: interest.is_parked(view),
                kept_waiting_by: may_end_early.then(kept_waiting_by).flatten(),
                taken_offers: untold.taken.clone(),
            })
        });
    }

    /// Comes before each use of the database.
    fn wake(&mut self) {
        self.sleep.wake(&self.follower.store.project);
    }

    /// After the clock was set back, the park would pass for a listener long after its timeout, and hold up wakes.
    fn end_listening_in_time(&mut self) -> Result<()> {
        let overrun = self.interest.park.listening_until.since(self.follower.store.now());
        if self.has_timed_out() && overrun > Span::seconds(1) {
            self.stop_listening()?;
        }
        Ok(())
    }

    /// Either clock ends it: the steady one stands still while a laptop sleeps.
    fn time_left(&self) -> Duration {
        let by_the_record = self.interest.park.listening_until.since(self.follower.store.now()).duration();
        by_the_record.min(self.deadline.saturating_duration_since(Instant::now()))
    }

    /// Leaves the caller parked, for a wake to reach.
    pub fn stop_listening(&mut self) -> Result<()> {
        if self.is_parked() {
            self.wake();
            (self.interest.park, self.interest.parked) =
                record_park(&mut self.follower.store, &self.interest.park, Span::ZERO)?;
        }
        Ok(())
    }

    pub fn has_timed_out(&self) -> bool {
        self.time_left().is_zero()
    }

    /// False once a wake, a newer park or the session's end has taken this park's place.
    pub fn is_parked(&self) -> bool {
        self.cut_off || self.interest.is_parked(self.view())
    }

    pub fn is_kept_waiting(&self) -> bool {
        self.cut_off || is_kept_waiting(self.view(), &self.interest.party, self.interest.park.role.as_ref())
    }

    /// What to tell a caller that got no news, if a budget is why it would get none.
    pub fn budget_hint(&self) -> Option<&'static str> {
        let held =
            tasks_held_by(self.view(), &self.interest.party).map(Task::id).chain(self.interest.park.focus.task_id());
        let is_held = held.map(Some).chain([None]).any(|task| holds_back(self.view(), &self.interest.party, task));
        is_held.then_some(SPENT)
    }

    pub fn writer(&mut self) -> &mut Writer {
        self.wake();
        &mut self.follower.store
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
        let (party, role) = (&self.interest.party, self.interest.park.role.as_ref());
        let (wants_work, parked) = (self.interest.park.takes_work, self.interest.parked.seq);
        let subjects = news.iter().flat_map(|news| {
            let task = news.wait.task_id.as_ref().map(Subject::from);
            task.into_iter().chain(news.actor.clone().map(Subject::Party)).chain([news.wait.subject.clone()])
        });
        let subjects: Vec<_> = subjects.chain([Subject::Party(party.clone())]).collect();
        // Not on the followed world, which takes the lock: hundreds may have had news at once.
        let record = |tx: &mut Transaction<'_>| {
            tx.reader.load_around(tx.world, subjects.clone())?;
            by_subject.iter().try_for_each(|((subject, _), news)| {
                let attempt = pulled(&tx.view(), party, role, news);
                record_attempt(tx, subject, news, attempt)
            })?;
            if wants_work && tx.view().parks().any(|(_, park)| park.id == parked) {
                tx.record(Subject::Party(party.clone()), Event::Unparked { park: parked })?;
            }
            Ok(())
        };
        persist(|passed| passed < WRITE_PATIENCE, || self.follower.store.write(record))
    }
}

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
