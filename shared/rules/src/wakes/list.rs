//! Every wake with its attempts, as `wakes list` and the dashboard show them.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use fairway_model::review::NotificationState;
use fairway_model::wakes::{NewsKind, WakeAttempt};
use fairway_model::{NewsKey, Party, Recorded, Subject, TaskId, Time, WaitId, vocabulary};
use fairway_state::{Mailbox, View};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Addressee, Wake, due_wakes};

vocabulary! {
    /// Most in need of attention first.
    pub enum WakeState("state of a wake") {
        /// Somebody has to fix it. It goes once they have.
        NotificationFailed = "notification_failed",
        Retrying = "retrying",
        /// The recipient is occupied.
        Held = "held",
        Due = "due",
        Muted = "muted",
        OverBudget = "over_budget",
        Sent = "sent",
        NotificationDelivered = "notification_delivered",
        Acknowledged = "acknowledged",
        /// It was no longer true, or no longer news, before it could be sent.
        Dropped = "dropped",
    }
}

impl WakeState {
    /// Whether it has yet to go out.
    pub fn is_pending(self) -> bool {
        self < Self::Sent
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct WakeRow {
    pub signature: String,
    pub subject: Subject,
    pub task_id: Option<TaskId>,
    pub recipient: Party,
    pub kind: NewsKind,
    pub wait_ids: Vec<WaitId>,
    pub provider: Option<String>,
    pub target: Option<String>,
    pub state: WakeState,
    pub attempts: usize,
    /// The proof, or why it has not gone out.
    pub reason: Option<String>,
    pub last_attempt_at: Option<Time>,
    pub next_try_at: Option<Time>,
}

#[derive(Debug, Clone, Default)]
pub struct WakeFilter {
    pub task: Option<TaskId>,
    /// Only those that have yet to go out.
    pub pending: bool,
}

/// The wait that a key is about.
fn wait_ids<'k>(keys: impl Iterator<Item = &'k NewsKey>) -> Vec<WaitId> {
    let mut ids: Vec<_> = keys.map(|key| key.wait.clone()).collect();
    ids.dedup();
    ids
}

impl WakeRow {
    fn of_attempt(subject: &Subject, mailbox: &Mailbox, attempt: &Recorded<Arc<WakeAttempt>>, earlier: usize) -> Self {
        let acknowledged =
            !attempt.keys.is_empty() && attempt.keys.iter().all(|key| mailbox.acknowledged(key).is_some());
        let was_held = attempt.state == NotificationState::Intent && attempt.retry.is_none();
        Self {
            signature: attempt.signature.clone(),
            subject: subject.clone(),
            task_id: None,
            recipient: attempt.recipient.clone(),
            kind: attempt.kind,
            wait_ids: wait_ids(attempt.keys.iter()),
            provider: attempt.provider.clone(),
            target: attempt.target.clone(),
            state: match attempt.state {
                _ if acknowledged => WakeState::Acknowledged,
                NotificationState::Sent => WakeState::Sent,
                NotificationState::NotificationDelivered => WakeState::NotificationDelivered,
                _ => WakeState::Dropped,
            },
            attempts: earlier + usize::from(!was_held),
            reason: attempt.reason.clone(),
            last_attempt_at: Some(attempt.created_at),
            next_try_at: None,
        }
    }

    fn of_due(mailbox: &Mailbox, wake: &Wake, attempts: usize) -> Self {
        let last = wake.keys().filter_map(|key| wake.addressee().attempts(mailbox, key).next_back());
        let last = last.max_by_key(|attempt| attempt.id);
        let target = wake.address().map(|address| address.target.clone());
        Self {
            signature: wake.repeats.as_ref().map_or(&wake.signature, |repeat| &repeat.id).clone(),
            subject: wake.subject.clone(),
            task_id: None,
            recipient: wake.recipient.clone(),
            kind: wake.kind(),
            wait_ids: wait_ids(wake.keys()),
            provider: wake.address().map(|address| address.provider.clone()),
            state: match last.filter(|last| last.target == target) {
                _ if wake.held_until.is_some() => WakeState::Muted,
                _ if wake.is_over_budget => WakeState::OverBudget,
                None => WakeState::Due,
                Some(last) if last.retry.is_some() => WakeState::Retrying,
                Some(last) if last.is_refusal() => WakeState::NotificationFailed,
                Some(_) => WakeState::Held,
            },
            target,
            attempts,
            reason: last.and_then(|last| last.reason.clone()),
            last_attempt_at: last.map(|last| last.created_at),
            next_try_at: wake.held_until.max(wake.retry.map(|retry| retry.at)),
        }
    }
}

/// One row for each wake of a subject, with its retries folded in.
pub fn wake_rows(view: View<'_>, subject: &Subject) -> Vec<WakeRow> {
    let Some(mailbox) = view.mailbox(subject) else { return Vec::new() };
    let mut rows: Vec<Option<WakeRow>> = Vec::new();
    // For each party and key, the row of the last attempt that did not go out.
    let mut unsent: HashMap<(Addressee<'_>, &NewsKey), usize> = HashMap::new();
    let take_attempts = |rows: &mut [Option<WakeRow>], places: Vec<usize>| {
        places.into_iter().filter_map(|place| rows[place].take()).map(|row| row.attempts).max().unwrap_or(0)
    };
    for attempt in &mailbox.wakes {
        let keys = || attempt.keys.iter().map(|key| (Addressee::of(attempt), key));
        let earlier = take_attempts(&mut rows, keys().filter_map(|key| unsent.remove(&key)).collect());
        unsent.extend(keys().filter(|_| !attempt.went_out()).map(|key| (key, rows.len())));
        rows.push(Some(WakeRow::of_attempt(subject, mailbox, attempt, earlier)));
    }
    for wake in due_wakes(view, subject) {
        let places = wake.keys().filter_map(|key| unsent.get(&(wake.addressee(), key)).copied()).collect();
        let mut row = WakeRow::of_due(mailbox, &wake, take_attempts(&mut rows, places));
        row.next_try_at = row.next_try_at.map(|time| time.max(view.now));
        rows.push(Some(row));
    }
    rows.into_iter().flatten().map(|row| WakeRow { task_id: task_of(view, subject).cloned(), ..row }).collect()
}

/// A session's wakes are about its task.
fn task_of<'s>(view: View<'s>, subject: &'s Subject) -> Option<&'s TaskId> {
    match subject {
        Subject::Party(party) => view.session_of(party)?.2.task_id.as_ref(),
        Subject::Task(_) | Subject::Track(_) | Subject::Project => subject.task_id(),
    }
}

/// Those that have yet to go out, and then the others, newest first.
pub fn list_wakes(view: View<'_>, filter: &WakeFilter) -> Vec<WakeRow> {
    let wanted = |subject: &Subject| filter.task.is_none() || task_of(view, subject) == filter.task.as_ref();
    let rows = view.subjects().filter(wanted).flat_map(|subject| wake_rows(view, &subject));
    let mut rows: Vec<_> = rows.filter(|row| !filter.pending || row.state.is_pending()).collect();
    rows.sort_by_key(|row| (row.state.min(WakeState::Sent), Reverse(row.last_attempt_at)));
    rows
}
