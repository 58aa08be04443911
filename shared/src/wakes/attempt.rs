//! The record of an attempt to tell someone. No prompt is ever stored.

use std::collections::BTreeSet;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::retry::PATIENCE;
use super::{News, NewsKind, Outcome, Retry, Via, Wake};
use crate::config::NotifierType;
use crate::review::{Notification, NotificationState, ReviewStatus};
use crate::store::Transaction;
use crate::waits::Mailbox;
use crate::{Event, Party, Recorded, Result, Role, Seq, Subject, Time, View};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WakeAttempt {
    pub recipient: Party,
    /// The parties that the recipient heard it for, such as its role.
    pub also_told: Vec<Party>,
    pub kind: NewsKind,
    /// The id of the message that carried it.
    pub signature: String,
    pub keys: Vec<String>,
    /// When the oldest of its news came about.
    pub news_at: Option<Time>,
    /// The last fact before it was sent. A recipient can act before the attempt is recorded.
    #[serde(default)]
    pub as_of: Seq,
    /// `sent`, `notification_delivered`, `notification_failed`, or `intent` while it is held back.
    pub state: NotificationState,
    pub provider: Option<String>,
    pub target: Option<String>,
    /// The proof, or why it did not go out.
    pub reason: Option<String>,
    pub retry: Option<Retry>,
    /// It went to a log or to someone else's address, so the recipient itself may not have heard.
    pub stand_in: bool,
}

impl WakeAttempt {
    pub fn went_out(&self) -> bool {
        matches!(self.state, NotificationState::Sent | NotificationState::NotificationDelivered)
    }

    /// A failure that somebody has to fix.
    pub fn is_refusal(&self) -> bool {
        self.state.is_failure() && self.retry.is_none()
    }

    /// Whether a transport took it for `party`, so that it is not sent again.
    pub fn tells(&self, party: &Party) -> bool {
        self.went_out() && (self.recipient == *party || self.also_told.contains(party))
    }

    /// Whether there is proof that `party` itself got it.
    pub fn reached(&self, party: &Party) -> bool {
        self.tells(party) && !self.stand_in && self.state == NotificationState::NotificationDelivered
    }

    /// As a row on the `coordinator` domain. A request to a reviewer has its row on the reviewer's domain instead.
    pub fn as_notification(&self) -> Option<Notification> {
        let detail = self.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        let reason = format!("wake {} for {}, signature={}{detail}", self.kind.event(), self.recipient, self.signature);
        (self.kind != NewsKind::ReviewRequested).then(|| {
            self.on(Notification {
                reason: Some(reason),
                ..Notification::new(Role::coordinator().as_domain(), self.state)
            })
        })
    }

    fn on(&self, notification: Notification) -> Notification {
        Notification { provider: self.provider.clone(), target: self.target.clone(), automatic: true, ..notification }
    }

    fn says_the_same(&self, other: &Self) -> bool {
        (self.state, &self.reason, &self.target) == (other.state, &other.reason, &other.target)
    }
}

impl Mailbox {
    /// The attempts that carried `key` to `party`, oldest first.
    pub fn attempts_for(
        &self,
        party: &Party,
        key: &str,
    ) -> impl DoubleEndedIterator<Item = &Recorded<Arc<WakeAttempt>>> {
        self.attempts(key).filter(move |wake| wake.recipient == *party)
    }
}

impl View<'_> {
    /// The record of `wake` having met `outcome` in the message `id`.
    pub fn attempt_at(&self, wake: &Wake, id: &str, outcome: &Outcome) -> WakeAttempt {
        let address = wake.address();
        let notifier = address
            .filter(|address| address.via == Via::Notifier)
            .and_then(|address| self.config.notifier(&address.target));
        let earlier = self.world.mailbox(&wake.subject).into_iter();
        let earlier = earlier.flat_map(|mailbox| mailbox.attempts_for(&wake.recipient, &wake.news[0].key));
        WakeAttempt {
            recipient: wake.recipient.clone(),
            also_told: Vec::new(),
            kind: wake.kind(),
            signature: id.into(),
            keys: wake.keys().map(Into::into).collect(),
            news_at: wake.news.iter().map(|news| news.wait.since).min(),
            as_of: wake.as_of,
            state: outcome.state(),
            provider: address.map(|address| address.provider.clone()),
            target: address.map(|address| address.target.clone()),
            reason: Some(outcome.detail().into()),
            retry: Retry::after(outcome, id, earlier.filter(|wake| wake.state.is_failure()).count(), self.now),
            stand_in: wake.reach.as_ref().is_none_or(|reach| reach.stand_in)
                || notifier.is_some_and(|notifier| notifier.kind == NotifierType::Log),
        }
    }

    /// What `attempt` adds to the reviewer's domain. A series of retries is one attempt there.
    fn notice_of(&self, request: &News, attempt: &WakeAttempt) -> Option<Notification> {
        use {NotificationState as State, ReviewStatus as Status};
        let (domain, task) = (request.wait.domain.as_ref()?, self.task(request.wait.task_id.as_ref()?).ok()?);
        let round = task.rounds.get(domain)?;
        let state = if attempt.stand_in && attempt.went_out() { State::Sent } else { attempt.state };
        let says_more = match (state, round.status()) {
            (State::NotificationFailed, Status::MissingNotification) => {
                let first = task.mailbox.attempts(&request.key).find(|wake| wake.state.is_failure());
                attempt.is_refusal() || first.is_some_and(|first| first.created_at + PATIENCE <= self.now)
            }
            (_, Status::MissingNotification | Status::HandoffRecorded | Status::NotificationFailed) => {
                attempt.went_out()
            }
            (_, Status::SentAwaitingAck) => state == State::NotificationDelivered,
            (_, Status::NotificationDelivered | Status::ReviewAcknowledged | Status::ReviewRecorded) => false,
        };
        let still_asked = request.key.ends_with(&format!(" round {} request", round.number()));
        (still_asked && says_more).then(|| {
            attempt.on(Notification { reason: attempt.reason.clone(), ..Notification::new(domain.clone(), state) })
        })
    }
}

impl Transaction<'_> {
    /// Records how a push went, and says whether that was anything new.
    pub fn record_wake(&mut self, wake: &Wake, id: &str, outcome: &Outcome) -> Result<bool> {
        self.load_subjects([&wake.subject])?;
        let view = self.view();
        let attempt = view.attempt_at(wake, id, outcome);
        let last = |key| view.world.mailbox(&wake.subject)?.attempts_for(&wake.recipient, key).next_back();
        if outcome.is_standing() && wake.keys().all(|key| last(key).is_some_and(|last| last.says_the_same(&attempt))) {
            return self.note_requests(&wake.subject, &wake.news, &attempt).map(|()| false);
        }
        self.record_attempt(&wake.subject, &wake.news, attempt).map(|()| true)
    }

    /// News that was taken ends the parks that waited for it.
    pub(super) fn record_attempt(&mut self, subject: &Subject, news: &[News], attempt: WakeAttempt) -> Result<()> {
        let view = self.view();
        let ended = news
            .iter()
            .flat_map(|news| view.parks_on(news))
            .filter(|(party, _)| attempt.went_out() && **party == attempt.recipient);
        let ended: BTreeSet<_> = ended.map(|(party, park)| (party.clone(), park)).collect();
        self.note_requests(subject, news, &attempt)?;
        self.record(subject.clone(), Event::Wake(attempt.into()))?;
        ended
            .into_iter()
            .try_for_each(|(party, park)| self.record(Subject::Party(party), Event::Unparked { park }).map(drop))
    }

    fn note_requests(&mut self, subject: &Subject, news: &[News], attempt: &WakeAttempt) -> Result<()> {
        for request in news.iter().filter(|news| news.kind == NewsKind::ReviewRequested) {
            if let Some(notice) = self.view().notice_of(request, attempt) {
                self.record(subject.clone(), Event::Notified(notice.into()))?;
            }
        }
        Ok(())
    }
}
