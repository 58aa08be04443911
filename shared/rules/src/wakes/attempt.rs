//! The record of an attempt to tell someone. No prompt is ever stored.

use fairway_model::Occasion;
use fairway_model::config::NotifierType;
use fairway_model::review::{Notification, NotificationState, ReviewStatus};
use fairway_model::wakes::{Outcome, WakeAttempt};
use fairway_state::View;

use super::retry::{PATIENCE, retry_after};
use super::{News, Wake};
use crate::reach::Via;

/// The record of `wake` having met `outcome` in the message `id`.
pub fn attempt_at(view: View<'_>, wake: &Wake, id: &str, outcome: &Outcome) -> WakeAttempt {
    let address = wake.address();
    let notifier = address
        .filter(|address| address.via == Via::Notifier)
        .and_then(|address| view.config.notifier(&address.target));
    let earlier = view.world.mailbox(&wake.subject).into_iter();
    let earlier = earlier.flat_map(|mailbox| mailbox.attempts_for(&wake.recipient, &wake.news[0].key));
    WakeAttempt {
        recipient: wake.recipient.clone(),
        also_told: Vec::new(),
        kind: wake.kind(),
        signature: id.into(),
        keys: wake.keys().cloned().collect(),
        news_at: wake.news.iter().map(|news| news.wait.since).min(),
        as_of: wake.as_of,
        state: outcome.state(),
        provider: address.map(|address| address.provider.clone()),
        target: address.map(|address| address.target.clone()),
        reason: Some(outcome.detail().into()),
        retry: retry_after(outcome, id, earlier.filter(|wake| wake.state.is_failure()).count(), view.now),
        stand_in: wake.reach.as_ref().is_none_or(|reach| reach.stand_in)
            || notifier.is_some_and(|notifier| notifier.kind == NotifierType::Log),
    }
}

/// What `attempt` adds to the reviewer's domain. A series of retries is one attempt there.
pub fn notice_of(view: View<'_>, request: &News, attempt: &WakeAttempt) -> Option<Notification> {
    use {NotificationState as State, ReviewStatus as Status};
    let (domain, task) = (request.wait.domain.as_ref()?, view.task(request.wait.task_id.as_ref()?).ok()?);
    let round = task.rounds.get(domain)?;
    let state = if attempt.stand_in && attempt.went_out() { State::Sent } else { attempt.state };
    let says_more = match (state, round.status()) {
        (State::NotificationFailed, Status::MissingNotification) => {
            let first = task.mailbox.attempts(&request.key).find(|wake| wake.state.is_failure());
            attempt.is_refusal() || first.is_some_and(|first| first.created_at + PATIENCE <= view.now)
        }
        (_, Status::MissingNotification | Status::HandoffRecorded | Status::NotificationFailed) => attempt.went_out(),
        (_, Status::SentAwaitingAck) => state == State::NotificationDelivered,
        (_, Status::NotificationDelivered | Status::ReviewAcknowledged | Status::ReviewRecorded) => false,
    };
    let still_asked = request.key.occasion == Occasion::Requested { round: round.number() };
    (still_asked && says_more).then(|| {
        attempt.on(Notification { reason: attempt.reason.clone(), ..Notification::new(domain.clone(), state) })
    })
}
