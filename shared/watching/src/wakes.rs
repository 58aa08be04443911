//! Recording how a wake went.

use std::collections::BTreeSet;
use std::sync::Arc;

use fairway_append::{Record, Transaction};
use fairway_model::wakes::{NewsKind, Outcome, WakeAttempt};
use fairway_model::{Event, Result, Subject};
use fairway_rules::wakes::{News, Wake, adds_nothing, attempt_at, notice_of, parks_on};

use crate::activity::note_woken;

/// Records how a push went, and says whether that was anything new.
pub fn record_wake(tx: &mut Transaction<'_>, wake: &Wake, id: &str, outcome: &Outcome) -> Result<bool> {
    tx.load_subjects([&wake.subject])?;
    let view = tx.view();
    let attempt = attempt_at(view, wake, id, outcome);
    if adds_nothing(view, wake, &attempt, outcome) {
        return note_requests(tx, &wake.subject, &wake.news, &attempt).map(|()| false);
    }
    record_attempt(tx, &wake.subject, &wake.news, attempt).map(|()| true)
}

/// News that was taken ends the parks that waited for it.
pub fn record_attempt(tx: &mut Transaction<'_>, subject: &Subject, news: &[News], attempt: WakeAttempt) -> Result<()> {
    let view = tx.view();
    let ended = news
        .iter()
        .flat_map(|news| parks_on(view, news))
        .filter(|(party, _)| attempt.went_out() && **party == attempt.recipient)
        // A quick agent has had its turn and parked again before its wake is recorded.
        .filter(|(_, park)| *park <= attempt.as_of);
    let ended: BTreeSet<_> = ended.map(|(party, park)| (party.clone(), park)).collect();
    note_requests(tx, subject, news, &attempt)?;
    let attempt = Arc::new(attempt);
    let wake = tx.record(subject.clone(), Event::Wake(attempt.clone()))?;
    note_woken(tx, subject, wake, &attempt)?;
    ended.into_iter().try_for_each(|(party, park)| tx.record(Subject::Party(party), Event::Unparked { park }).map(drop))
}

fn note_requests(tx: &mut Transaction<'_>, subject: &Subject, news: &[News], attempt: &WakeAttempt) -> Result<()> {
    for request in news.iter().filter(|news| news.kind == NewsKind::ReviewRequested) {
        if let Some(notice) = notice_of(tx.view(), request, attempt) {
            tx.record(subject.clone(), Event::Notified(notice.into()))?;
        }
    }
    Ok(())
}
