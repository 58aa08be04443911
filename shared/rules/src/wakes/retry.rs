//! When a wake that did not go out is tried again, and when a person hears of it.

use fairway_model::wakes::{NewsKind, Outcome, Retry, RetryCause};
use fairway_model::{Party, Span, Time, vocabulary};
use fairway_state::{Mailbox, View};

use super::{News, has_another_taker};
use crate::waits::Cause;

const FIRST_PAUSE: Span = Span::seconds(1);

const LONGEST_PAUSE: Span = Span::hours(1);

/// How long a wake may go on failing before it counts as undeliverable. It is still retried afterwards.
pub(super) const PATIENCE: Span = Span::seconds(60);

/// What follows `outcome` of the message `id`, which has failed `failures` times before.
pub(super) fn retry_after(outcome: &Outcome, id: &str, failures: usize, now: Time) -> Option<Retry> {
    let doubled = (FIRST_PAUSE.millis() << failures.min(20)).min(LONGEST_PAUSE.millis());
    // Up to a quarter more, so that messages which failed together do not all return together.
    let spread = id.bytes().fold(0u8, u8::wrapping_add);
    let back_off = now + Span::from_millis(doubled + doubled * i64::from(spread) / 1024);
    let (at, cause) = match outcome {
        Outcome::Accepted(_) | Outcome::Delivered(_) | Outcome::Held(_) | Outcome::Refused(_) => return None,
        Outcome::Interrupted => (now, RetryCause::Interrupted),
        Outcome::Obstructed(_) => (now + FIRST_PAUSE, RetryCause::BackOff),
        Outcome::Failed { after: None, .. } => (back_off, RetryCause::BackOff),
        Outcome::Failed { after: Some(pause), .. } => {
            let asked = now + Span::from_millis(i64::try_from(pause.as_millis()).unwrap_or(i64::MAX));
            if asked < back_off { (back_off, RetryCause::BackOff) } else { (asked, RetryCause::RetryAfter) }
        }
    };
    Some(Retry { at, cause })
}

vocabulary! {
    /// Why a person is told of someone else's wake.
    pub enum Escalation("escalation") {
        Undeliverable = "undeliverable",
        Unanswered = "unanswered",
    }
}

/// From when a person is told of `party`'s wake, if nothing else happens.
pub(super) fn escalates(view: View<'_>, mailbox: &Mailbox, news: &News, party: &Party) -> Option<(Time, Escalation)> {
    // The row of a review or a pull request says itself when it needs a person.
    if news.kind == NewsKind::ReviewRequested || *party == Party::Escalation {
        return None;
    }
    let is_stuck = |cause: &Cause| matches!(cause.kind, NewsKind::ReviewStuck | NewsKind::Stalled);
    if news.wait.causes.iter().any(is_stuck) {
        return None;
    }
    if news.is_ready_work() && has_another_taker(view, news, party) {
        return None;
    }
    if let Some(told) = mailbox.attempts(&news.key).find(|wake| wake.tells(party)) {
        let task = news.wait.subject.task_id().and_then(|id| view.task(id).ok());
        let answered = task.is_some_and(|task| task.last_activity.seq > told.as_of || view.is_finished(task));
        let due = view.config.response_due(told.created_at)?;
        return (!answered && news.actor.as_ref() == Some(party)).then_some((due, Escalation::Unanswered));
    }
    let attempts = || mailbox.attempts_for(party, &news.key);
    let due = match attempts().find(|wake| wake.state.is_failure()) {
        Some(_) if attempts().next_back()?.is_refusal() => view.now,
        Some(first) => first.created_at + PATIENCE,
        None => view.config.response_due(attempts().next()?.created_at)?,
    };
    Some((due, Escalation::Undeliverable))
}
