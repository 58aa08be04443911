//! Records of sends that follow from no plan.

use fairway_append::{Record, Transaction};
use fairway_model::review::Notification;
use fairway_model::wakes::WakeAttempt;
use fairway_model::{Event, Result, Seq, Subject, TaskId};

/// What `notify send` did.
pub fn record_notice(tx: &mut Transaction<'_>, task: &TaskId, notification: Notification) -> Result<Seq> {
    tx.record(task, Event::Notified(notification.into()))
}

/// A send that its watcher had claimed, and did not live to record.
pub fn record_interrupted(tx: &mut Transaction<'_>, subject: Subject, attempt: WakeAttempt) -> Result<Seq> {
    tx.record(subject, Event::Wake(attempt.into()))
}
