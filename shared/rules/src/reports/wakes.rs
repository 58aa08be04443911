//! How long news took to reach someone, and how long they took to act on it.

use std::collections::HashSet;

use fairway_model::wakes::WakeAttempt;
use fairway_model::{Event, Fact, Party};
use fairway_state::Task;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Durations, Period};

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct WakeLatency {
    /// Wakes that a transport first took, or that were pulled, in the period.
    pub wakes: usize,
    pub news_to_wake: Durations,
    pub wake_to_action: Durations,
    /// Wakes whose recipient has recorded nothing on the task since.
    pub unanswered: usize,
}

/// Whether `fact` is something that the wake's recipient did.
fn answers(fact: &Fact, wake: &WakeAttempt) -> bool {
    let automatic = match &fact.event {
        Event::Notified(notification) => notification.automatic,
        event => matches!(event, Event::Wake(_) | Event::Usage(_) | Event::Advice(_)),
    };
    let is_by = |party: &Party| match (party, &fact.event) {
        (Party::Role(role), Event::Reviewed(review)) if review.reviewer == role.as_str() => true,
        // Whoever gives no role is taken to be in charge.
        (Party::Role(role), _) => fact.role.as_ref().map_or(*party == Party::coordinator(), |own| own == role),
        (Party::Session(_) | Party::User(_), _) => fact.party() == *party,
        (Party::Escalation, _) => matches!(fact.party(), Party::User(_)),
    };
    !automatic && [&wake.recipient].into_iter().chain(&wake.also_told).any(is_by)
}

impl WakeLatency {
    pub(super) fn of(tasks: &[&Task], period: Period) -> Self {
        let (mut wakes, mut to_wake, mut to_action) = (0, Vec::new(), Vec::new());
        for task in tasks {
            let mut seen = HashSet::new();
            let taken = task.mailbox.wakes.iter().filter(|wake| wake.went_out());
            let first = taken.filter(|&wake| seen.insert((&wake.recipient, &wake.signature)));
            for wake in first.filter(|wake| period.contains(wake.created_at)) {
                let later = &task.facts[task.facts.partition_point(|fact| fact.seq <= wake.id)..];
                wakes += 1;
                to_wake.extend(wake.news_at.map(|news| wake.created_at.since(news)));
                to_action
                    .extend(later.iter().find(|fact| answers(fact, wake)).map(|fact| fact.at.since(wake.created_at)));
            }
        }
        let unanswered = wakes - to_action.len();
        Self {
            wakes,
            news_to_wake: to_wake.into_iter().collect(),
            wake_to_action: to_action.into_iter().collect(),
            unanswered,
        }
    }
}
