//! Pull: a parked caller asks for its own news, which needs no watcher.

use std::collections::BTreeMap;
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::Duration;

use fairway_append::{Record, Writer, write_followed};
use fairway_database::Hints;
use fairway_host::with_address_from_environment;
use fairway_model::review::NotificationState;
use fairway_model::sessions::{Focus, Park, SessionEdit};
use fairway_model::wakes::{NewsKind, WakeAttempt};
use fairway_model::{ErrorKind, Event, Party, Result, Role, Seq, Span, Subject, Time};
use fairway_rules::reach::{own_address, role_of};
use fairway_rules::waits::{Action, next_change, signature_of, waits_of};
use fairway_rules::wakes::{
    News, add_reviewers_reason, concerns, hands_over_window, is_kept_waiting, news_among, ready_work,
};
use fairway_state::View;
use fairway_store::Follower;
use fairway_watching::record_attempt;

use crate::sessions::keep_session_reachable;
use crate::waits::find_wait;

pub struct Listener {
    follower: Follower<Writer>,
    party: Party,
    park: Park,
    since: Seq,
    wants_work: bool,
    /// Started only when there is a need to sleep, because ending them takes longer than the rest of the command.
    hints: Option<(Hints, Receiver<()>)>,
}

/// The focus of parking on one wait.
pub fn focus_on_wait(writer: &mut Writer, id: &str) -> Result<Focus> {
    writer.write(|tx| find_wait(tx, id)).map(|row| Focus::Wait { wait_id: row.wait_id, subject: row.subject })
}

/// Records that the caller is parked. The park stays until the caller has had news, by pull or by a wake.
pub fn park_caller(mut writer: Writer, focus: Focus, timeout: Span) -> Result<Listener> {
    let address = writer.caller.session.is_some().then(|| with_address_from_environment(SessionEdit::default()));
    let party = writer.caller.party();
    writer.caller.request_id = None;
    let (park, since) = writer.write(|tx| {
        focus.task_id().map(|id| tx.task(id)).transpose()?;
        keep_session_reachable(tx, address.unwrap_or_default(), focus.task_id())?;
        let role = tx.caller.role.clone().or_else(|| role_of(tx.view(), &party, None));
        let park = Park { focus, role, listening_until: tx.now + timeout };
        tx.record(Subject::Party(party.clone()), Event::Parked(park.clone().into())).map(|seq| (park, seq))
    })?;
    Ok(Listener { follower: Follower::new(writer), party, park, since, wants_work: false, hints: None })
}

impl Listener {
    /// The world as of the last poll.
    pub fn view(&self) -> View<'_> {
        self.follower.view()
    }

    pub fn listening_until(&self) -> Time {
        self.park.listening_until
    }

    /// Has it return for work as well: the caller's turn in a live window or, with no news, the best ready task.
    pub fn take_work_too(&mut self) {
        self.wants_work = true;
    }

    /// The news that the caller has not had, most urgent first. Nothing is used up until it is confirmed.
    pub fn poll(&mut self) -> Result<Vec<News>> {
        let (mut found, subjects) = (Vec::new(), self.follower.poll()?.subjects);
        let (role, changed) = (self.park.role.as_ref(), !subjects.is_empty());
        for subject in subjects {
            let view = self.follower.view();
            let rows = waits_of(view, &subject);
            let deadline = next_change(view, &rows);
            let wanted = |news: &News| {
                concerns(view, news, &self.party, role, &self.park.focus, self.since)
                    || self.wants_work && hands_over_window(view, news, role)
            };
            found.extend(
                news_among(view, &subject, rows).into_iter().filter(|news| wanted(news) && !self.has_had(news)),
            );
            self.follower.revisit(&subject, deadline);
        }
        found.sort_by_key(|news| (news.kind, news.wait.since));
        found.iter_mut().for_each(|news| add_reviewers_reason(self.view(), news));
        if self.wants_work && changed && found.is_empty() {
            found.extend(ready_work(self.view(), &self.party, role));
        }
        Ok(found)
    }

    /// Polls until there is news, for `patience` at most. Empty when that, or the park's timeout, runs out.
    pub fn wait(&mut self, patience: Duration) -> Result<Vec<News>> {
        let patience = Span::from_millis(i64::try_from(patience.as_millis()).unwrap_or(i64::MAX));
        let until = self.park.listening_until.min(self.follower.store.now() + patience);
        loop {
            let polled = self.poll();
            let left = until.since(self.follower.store.now()).duration();
            match polled {
                Ok(news) if !news.is_empty() || left.is_zero() => {
                    // They can end while the news is handed over.
                    self.hints.take_if(|_| !news.is_empty());
                    return Ok(news);
                }
                Err(error) if error.kind != ErrorKind::TryAgain || left.is_zero() => return Err(error),
                _ => self.sleep(left),
            }
        }
    }

    /// The first call does not sleep: a fact may have come before the hints began.
    fn sleep(&mut self, longest: Duration) {
        if let Some((_, hinted)) = &self.hints {
            return hinted.recv_timeout(self.follower.pause().min(longest)).unwrap_or_default();
        }
        let (hint, hinted) = sync_channel(1);
        let hints = Hints::start(&self.follower.store.project.database, move || hint.try_send(()).unwrap_or_default());
        self.hints = Some((hints, hinted));
    }

    pub fn has_timed_out(&self) -> bool {
        self.park.listening_until <= self.follower.store.now()
    }

    /// False once a wake, a newer park or the session's end has taken this park's place.
    pub fn is_parked(&self) -> bool {
        self.view().parks().any(|(_, park)| park.id == self.since)
    }

    pub fn is_kept_waiting(&self) -> bool {
        is_kept_waiting(self.view(), &self.party, self.park.role.as_ref())
    }

    pub fn into_writer(self) -> Writer {
        self.follower.store
    }

    /// A push counts only if it went to the caller itself, and not while the caller was listening here.
    fn has_had(&self, news: &News) -> bool {
        let view = self.view();
        let own_target = own_address(view, &self.party).map(|address| address.target);
        let role = self.park.role.clone().map(Party::Role);
        let mut attempts =
            view.world.mailbox(&news.wait.subject).into_iter().flat_map(|mailbox| mailbox.attempts(&news.key));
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
        // A ready task is offered until someone claims it, so there is nothing to use up.
        news.iter().filter(|news| news.wait.action != Action::ClaimTask).for_each(|news| {
            by_subject
                .entry((&news.wait.subject, news.kind == NewsKind::ReviewRequested))
                .or_default()
                .push(news.clone())
        });
        let (party, role) = (&self.party, self.park.role.as_ref());
        write_followed(&mut self.follower, |tx| {
            by_subject.into_iter().try_for_each(|((subject, _), news)| {
                let attempt = pulled(&tx.view(), party, role, &news);
                record_attempt(tx, subject, &news, attempt)
            })?;
            if self.wants_work && tx.view().parks().any(|(_, park)| park.id == self.since) {
                tx.record(Subject::Party(party.clone()), Event::Unparked { park: self.since })?;
            }
            Ok(())
        })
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
        as_of: view.world.head,
        state: NotificationState::NotificationDelivered,
        provider: Some(PULL.into()),
        target: Some(party.name().into()),
        reason: None,
        retry: None,
        stand_in: false,
    }
}
