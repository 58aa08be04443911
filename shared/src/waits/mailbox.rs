//! What a subject's facts say about waiting: the waits added on it, who has been told what, and what was acknowledged.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::AddedWait;
use crate::wakes::WakeAttempt;
use crate::{Event, Fact, Party, Recorded, Stamp, Subject};

vocabulary! {
    pub enum Settled("settlement") {
        Acknowledged = "acknowledged",
        Cancelled = "cancelled",
        Answered = "answered",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Settlement {
    pub wait_id: String,
    pub how: Settled,
    /// The news that was acknowledged. Later news of the same wait has other keys.
    pub keys: Vec<String>,
    /// The reason, or the answer.
    pub text: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Added {
    pub wait: Recorded<AddedWait>,
    pub answer: Option<Recorded<Settlement>>,
    /// Its acknowledgement or cancellation.
    pub closed: Option<Recorded<Settlement>>,
    /// Whether its waiter has had the news that ends it.
    concluded: bool,
}

impl Added {
    pub fn is_concluded(&self) -> bool {
        self.concluded
    }

    pub fn wait_id(&self) -> String {
        format!("wait:{}", self.wait.id)
    }
}

#[derive(Debug, Clone, Default)]
pub struct Mailbox {
    pub added: Vec<Added>,
    /// Every attempt at a wake, oldest first.
    pub wakes: Vec<Recorded<WakeAttempt>>,
    /// For each key, the places in `wakes` of the attempts that carried it.
    carried: HashMap<String, Vec<usize>>,
    last_wake: HashMap<String, Stamp>,
    acknowledged: HashMap<String, Stamp>,
    silenced: HashSet<String>,
}

impl Mailbox {
    pub(crate) fn apply(&mut self, fact: &Fact) {
        match &fact.event {
            Event::WaitAdded(wait) => {
                self.added.push(Added {
                    wait: fact.recorded((**wait).clone()),
                    answer: None,
                    closed: None,
                    concluded: false,
                });
            }
            Event::WaitSettled(settlement) => {
                self.acknowledged.extend(settlement.keys.iter().map(|key| (key.clone(), fact.stamp())));
                if let Some(added) = self.added_mut(&settlement.wait_id) {
                    let slot = if settlement.how == Settled::Answered { &mut added.answer } else { &mut added.closed };
                    slot.get_or_insert_with(|| fact.recorded((**settlement).clone()));
                }
            }
            Event::Silenced { keys } => self.silenced.extend(keys.iter().cloned()),
            Event::Wake(wake) => {
                for key in &wake.keys {
                    let (wait_id, occasion) = key.split_once(' ').unwrap_or((key, ""));
                    self.carried.entry(key.clone()).or_default().push(self.wakes.len());
                    self.last_wake.insert(wait_id.into(), fact.stamp());
                    if let Some(added) = self.added_mut(wait_id) {
                        added.concluded |= wake.tells(&added.wait.waiter) && super::added::is_final(occasion);
                    }
                }
                // Most tasks only ever have one.
                self.wakes.reserve_exact(usize::from(self.wakes.is_empty()));
                self.wakes.push(fact.recorded((**wake).clone()));
            }
            _ => {}
        }
    }

    fn added_mut(&mut self, wait_id: &str) -> Option<&mut Added> {
        let seq = wait_id.strip_prefix("wait:")?.parse().ok()?;
        let place = self.added.binary_search_by_key(&seq, |added| added.wait.id).ok()?;
        self.added.get_mut(place)
    }

    /// The attempts that carried `key`, to anyone, oldest first.
    pub fn attempts(&self, key: &str) -> impl DoubleEndedIterator<Item = &Recorded<WakeAttempt>> + use<'_> {
        self.carried.get(key).into_iter().flatten().map(|&place| &self.wakes[place])
    }

    pub fn was_told(&self, party: &Party, key: &str) -> bool {
        self.silenced.contains(key) || self.attempts(key).any(|wake| wake.tells(party))
    }

    pub fn last_wake(&self, wait_id: &str) -> Option<Stamp> {
        self.last_wake.get(wait_id).copied()
    }

    pub fn acknowledged(&self, key: &str) -> Option<Stamp> {
        self.acknowledged.get(key).copied()
    }

    pub(crate) fn open_waits(&self) -> impl Iterator<Item = &Added> {
        self.added.iter().filter(|added| added.closed.is_none())
    }

    pub(crate) fn has_untold_waits(&self) -> bool {
        self.open_waits().any(|added| !added.concluded)
    }

    /// The other subjects that its waits are evaluated from, or delivered to.
    pub(crate) fn references(&self) -> impl Iterator<Item = Subject> {
        self.open_waits().flat_map(|added| {
            let wait = &added.wait;
            let watched = wait.track_id.iter().map(Subject::from).chain(wait.session_id.iter().map(Subject::from));
            watched.chain([Subject::Party(wait.waiter.clone())])
        })
    }
}
