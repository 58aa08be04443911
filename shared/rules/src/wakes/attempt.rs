//! The record of an attempt to tell someone. No prompt is ever stored.

use fairway_model::config::NotifierType;
use fairway_model::review::{Notification, NotificationState, ReviewStatus};
use fairway_model::wakes::{Outcome, WakeAttempt};
use fairway_state::View;

use super::retry::{PATIENCE, retry_after};
use super::{News, Wake};
use crate::reach::Via;
use crate::waits::request_of;

/// Enough to outlast [`PATIENCE`]. Later failures are facts only if they say something new.
const FAILURES_RECORDED: usize = 7;

/// The record of `wake` having met `outcome` in the message `id`.
pub fn attempt_at(view: View<'_>, wake: &Wake, id: &str, outcome: &Outcome) -> WakeAttempt {
    let address = wake.address();
    let notifier = address
        .filter(|address| address.via == Via::Notifier)
        .and_then(|address| view.config.notifier(&address.target));
    let earlier = view.mailbox(&wake.subject).into_iter();
    let earlier = earlier.flat_map(|mailbox| wake.addressee().attempts(mailbox, &wake.news[0].key));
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
        stand_in: wake.reach.as_ref().is_none_or(|reach| reach.stand_in || reach.address.via == Via::Output)
            || notifier.is_some_and(|notifier| notifier.kind == NotifierType::Log),
    }
}

/// Whether `attempt` only repeats what the record says already, so that an outage of a month costs no more than one of a minute.
pub fn adds_nothing(view: View<'_>, wake: &Wake, attempt: &WakeAttempt, outcome: &Outcome) -> bool {
    let Some(mailbox) = view.mailbox(&wake.subject).filter(|_| !outcome.went_out()) else { return false };
    wake.keys().all(|key| {
        let earlier = || wake.addressee().attempts(mailbox, key);
        let is_long_failing = || earlier().filter(|tried| tried.state.is_failure()).count() >= FAILURES_RECORDED;
        // Another watcher may have sent it while this one was suspended.
        wake.addressee().was_told(mailbox, key)
            || outcome.is_standing() && earlier().next_back().is_some_and(|last| last.says_the_same(attempt))
            || attempt.state.is_failure() && is_long_failing() && earlier().any(|tried| tried.says_the_same(attempt))
    })
}

/// What `attempt` adds to the reviewer's domain. A series of retries is one attempt there.
pub fn notice_of(view: View<'_>, request: &News, attempt: &WakeAttempt) -> Option<Notification> {
    use {NotificationState as State, ReviewStatus as Status};
    let (domain, task) = (request.wait.domain.as_ref()?, view.task(request.wait.task_id.as_ref()?).ok()?);
    let round = task.rounds.get(domain)?;
    let state = if attempt.stand_in && attempt.went_out() { State::Sent } else { attempt.state };
    let status = if round.waiting_nudge().is_some() { Status::MissingNotification } else { round.status() };
    let says_more = match (state, status) {
        (State::NotificationFailed, Status::MissingNotification | Status::HandoffRecorded) => {
            let first = task.mailbox.attempts(&request.key).find(|wake| wake.state.is_failure());
            attempt.is_refusal() || first.is_some_and(|first| view.has_passed(first.created_at + PATIENCE))
        }
        (_, Status::MissingNotification | Status::HandoffRecorded | Status::NotificationFailed) => attempt.went_out(),
        (_, Status::SentAwaitingAck) => state == State::NotificationDelivered,
        (_, Status::NotificationDelivered | Status::ReviewAcknowledged | Status::ReviewRecorded) => false,
    };
    let still_asked = request.key.occasion == request_of(round);
    (still_asked && says_more).then(|| {
        attempt.on(Notification { reason: attempt.reason.clone(), ..Notification::new(domain.clone(), state) })
    })
}
