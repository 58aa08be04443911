//! The record of an attempt to tell someone. No prompt is ever stored.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{News, NewsKind, Wake};
use crate::config::NotifierType;
use crate::review::{Notification, NotificationState, ReviewStatus};
use crate::store::Transaction;
use crate::{Event, Party, Result, Role, Subject};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WakeAttempt {
    pub recipient: Party,
    /// The parties that the recipient heard it for, such as its role.
    pub also_told: Vec<Party>,
    pub kind: NewsKind,
    pub signature: String,
    pub keys: Vec<String>,
    /// When the oldest of its news came about.
    pub news_at: Option<crate::Time>,
    /// `sent`, `notification_delivered` or `notification_failed`.
    pub state: NotificationState,
    pub provider: Option<String>,
    pub target: Option<String>,
    /// The proof, or the cause of the failure.
    pub reason: Option<String>,
    /// It went to a log or to someone else's address, so the recipient itself may not have heard.
    pub stand_in: bool,
}

impl WakeAttempt {
    /// Whether a transport took it for `party`, so that it is not sent again.
    pub fn tells(&self, party: &Party) -> bool {
        !self.state.is_failure() && (self.recipient == *party || self.also_told.contains(party))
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
}

impl Transaction<'_> {
    /// Records how a push went.
    pub fn record_wake(&mut self, wake: &Wake, state: NotificationState, reason: Option<String>) -> Result<()> {
        let address = wake.reach.as_ref().map(|reach| &reach.address);
        let notifier = address
            .filter(|address| address.via == super::Via::Notifier)
            .and_then(|address| self.config.notifier(&address.target));
        let attempt = WakeAttempt {
            recipient: wake.recipient.clone(),
            also_told: Vec::new(),
            kind: wake.kind(),
            signature: wake.signature.clone(),
            keys: wake.keys().map(Into::into).collect(),
            news_at: wake.news.iter().map(|news| news.wait.since).min(),
            state,
            provider: address.map(|address| address.provider.clone()),
            target: address.map(|address| address.target.clone()),
            reason,
            stand_in: wake.reach.as_ref().is_none_or(|reach| reach.stand_in)
                || notifier.is_some_and(|notifier| notifier.kind == NotifierType::Log),
        };
        self.record_attempt(&wake.subject, &wake.news, attempt)
    }

    /// News that was taken ends the parks that waited for it, and a request is noted on its reviewer's domain.
    pub(super) fn record_attempt(&mut self, subject: &Subject, news: &[News], attempt: WakeAttempt) -> Result<()> {
        let view = self.view();
        let ended = news
            .iter()
            .flat_map(|news| view.parks_on(news))
            .filter(|(party, _)| attempt.tells(party) && **party == attempt.recipient);
        let ended: BTreeSet<_> = ended.map(|(party, park)| (party.clone(), park)).collect();
        let requests = news.iter().filter(|news| news.kind == NewsKind::ReviewRequested && !attempt.state.is_failure());
        let notices = requests.filter_map(|request| {
            let domain = request.wait.domain.as_ref()?;
            let round = view.task(subject.task_id()?).ok()?.rounds.get(domain)?;
            let still_asked = request.key.ends_with(&format!(" round {} request", round.number()));
            let state = if attempt.stand_in { NotificationState::Sent } else { attempt.state };
            let says_more = !matches!(
                round.status(),
                ReviewStatus::NotificationDelivered | ReviewStatus::ReviewAcknowledged | ReviewStatus::ReviewRecorded
            );
            (still_asked && says_more).then(|| {
                attempt.on(Notification { reason: attempt.reason.clone(), ..Notification::new(domain.clone(), state) })
            })
        });
        for notice in notices.collect::<Vec<_>>() {
            self.record(subject.clone(), Event::Notified(notice.into()))?;
        }
        self.record(subject.clone(), Event::Wake(attempt.into()))?;
        ended
            .into_iter()
            .try_for_each(|(party, park)| self.record(Subject::Party(party), Event::Unparked { park }).map(drop))
    }
}
