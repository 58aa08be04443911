//! What a subject's facts say about waiting: the waits added on it, who has been told what, and what was acknowledged.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use fairway_model::review::NotificationState;
use fairway_model::waits::{AddedWait, Condition, Settled, Settlement};
use fairway_model::wakes::{Offer, WakeAttempt};
use fairway_model::{Event, Fact, NewsKey, Occasion, Party, Recorded, Seq, Stamp, Subject, WaitId};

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

    pub fn wait_id(&self) -> WaitId {
        WaitId::Added(self.wait.id)
    }
}

#[derive(Debug, Clone, Default)]
pub struct Mailbox {
    pub added: Vec<Added>,
    /// Every attempt at a wake, oldest first.
    pub wakes: Vec<Recorded<Arc<WakeAttempt>>>,
    /// Each key that was carried, as its attempt's place in `wakes` and its own place there. Sorted by key, then age.
    carried: Vec<(usize, usize)>,
    /// Oldest first.
    pub offers: Vec<Recorded<Offer>>,
    /// The last fact that took a wake back.
    pub unheard: Option<Seq>,
    /// Few subjects have any.
    dismissed: Option<Box<Dismissed>>,
}

/// News that needs no telling.
#[derive(Debug, Clone, Default)]
struct Dismissed {
    acknowledged: BTreeMap<NewsKey, Stamp>,
    silenced: BTreeSet<NewsKey>,
}

impl Mailbox {
    pub fn apply(&mut self, fact: &Fact) {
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
                let acknowledged = &mut self.dismissed.get_or_insert_default().acknowledged;
                acknowledged.extend(settlement.keys.iter().map(|key| (key.clone(), fact.stamp())));
                if let Some(added) = self.added_mut(&settlement.wait_id) {
                    let slot = if settlement.how == Settled::Answered { &mut added.answer } else { &mut added.closed };
                    slot.get_or_insert_with(|| fact.recorded((**settlement).clone()));
                }
            }
            Event::Silenced { keys } => self.dismissed.get_or_insert_default().silenced.extend(keys.iter().cloned()),
            Event::Wake(wake) => {
                // Most tasks only ever have one.
                if self.wakes.is_empty() {
                    self.wakes.reserve_exact(1);
                    self.carried.reserve_exact(wake.keys.len());
                }
                self.wakes.push(fact.recorded(wake.clone()));
                for (place, key) in wake.keys.iter().enumerate() {
                    let after = self.carried.partition_point(|&entry| self.key_at(entry) <= key);
                    self.carried.insert(after, (self.wakes.len() - 1, place));
                    if let Some(added) = self.added_mut(&key.wait) {
                        added.concluded |= wake.tells(&added.wait.waiter) && is_final(key.occasion);
                    }
                }
            }
            Event::Offered(offer) => {
                self.offers.reserve_exact(1);
                self.offers.push(fact.recorded((**offer).clone()));
            }
            Event::Unheard { wake } => self.take_back(*wake, fact.seq),
            _ => {}
        }
    }

    /// From now on the wake counts as held, so its news is due again.
    fn take_back(&mut self, wake: Seq, fact: Seq) {
        let Ok(place) = self.wakes.binary_search_by_key(&wake, |wake| wake.id) else { return };
        let attempt = Arc::make_mut(&mut self.wakes[place].fact);
        attempt.state = NotificationState::Intent;
        attempt.reason = Some("it arrived, and the agent's turn failed".into());
        self.unheard = Some(fact);
        for key in self.wakes[place].keys.clone() {
            if let Some(added) = self.added_mut(&key.wait).filter(|_| is_final(key.occasion)) {
                added.concluded = false;
            }
        }
    }

    pub fn offers_of<'m>(&'m self, key: &NewsKey) -> impl DoubleEndedIterator<Item = &'m Recorded<Offer>> {
        self.offers.iter().filter(move |offer| offer.key == *key)
    }

    fn added_mut(&mut self, wait_id: &WaitId) -> Option<&mut Added> {
        let &WaitId::Added(seq) = wait_id else { return None };
        let place = self.added.binary_search_by_key(&seq, |added| added.wait.id).ok()?;
        self.added.get_mut(place)
    }

    fn key_at(&self, (attempt, place): (usize, usize)) -> &NewsKey {
        &self.wakes[attempt].keys[place]
    }

    /// The attempts whose keys compare as equal.
    fn carrying(&self, compare: impl Fn(&NewsKey) -> Ordering) -> &[(usize, usize)] {
        let rest = &self.carried[self.carried.partition_point(|&entry| compare(self.key_at(entry)).is_lt())..];
        &rest[..rest.partition_point(|&entry| compare(self.key_at(entry)).is_eq())]
    }

    /// The attempts that carried `key`, to anyone, oldest first.
    pub fn attempts(&self, key: &NewsKey) -> impl DoubleEndedIterator<Item = &Recorded<Arc<WakeAttempt>>> + use<'_> {
        self.carrying(|other| other.cmp(key)).iter().map(|&(attempt, _)| &self.wakes[attempt])
    }

    pub fn was_told(&self, party: &Party, key: &NewsKey) -> bool {
        self.dismissed.as_ref().is_some_and(|dismissed| dismissed.silenced.contains(key))
            || self.attempts(key).any(|wake| wake.tells(party))
    }

    pub fn last_wake(&self, wait_id: &WaitId) -> Option<Stamp> {
        let newest = self.carrying(|other| other.wait.cmp(wait_id)).iter().max();
        newest.map(|&(attempt, _)| self.wakes[attempt].stamp())
    }

    pub fn acknowledged(&self, key: &NewsKey) -> Option<Stamp> {
        self.dismissed.as_ref()?.acknowledged.get(key).copied()
    }

    pub fn open_waits(&self) -> impl Iterator<Item = &Added> {
        self.added.iter().filter(|added| added.closed.is_none())
    }

    pub fn open_questions(&self) -> impl Iterator<Item = &Added> {
        let unanswered = self.open_waits().filter(|added| !added.is_concluded() && added.answer.is_none());
        unanswered.filter(|added| added.wait.condition == Condition::Answer)
    }

    pub fn waiters(&self) -> impl Iterator<Item = Party> {
        self.open_waits().map(|added| added.wait.waiter.clone())
    }

    pub fn has_untold_waits(&self) -> bool {
        self.open_waits().any(|added| !added.concluded)
    }

    /// The other subjects that its waits are evaluated from, or delivered to.
    pub fn references(&self) -> impl Iterator<Item = Subject> {
        let offerees = self.offers.iter().map(|offer| Subject::Party(offer.to.clone()));
        offerees.chain(self.open_waits().flat_map(|added| {
            let wait = &added.wait;
            let watched = wait.track_id.iter().map(Subject::from).chain(wait.session_id.iter().map(Subject::from));
            watched.chain([Subject::Party(wait.waiter.clone())])
        }))
    }
}

/// Whether news of this occasion leaves nothing more to tell. A wait that has merely expired can still come true.
fn is_final(occasion: Occasion) -> bool {
    matches!(occasion, Occasion::CameTrue { .. } | Occasion::Impossible | Occasion::Overtaken { .. })
}

impl Mailbox {
    /// The attempts that carried `key` to `party`, oldest first.
    pub fn attempts_for(
        &self,
        party: &Party,
        key: &NewsKey,
    ) -> impl DoubleEndedIterator<Item = &Recorded<Arc<WakeAttempt>>> {
        self.attempts(key).filter(move |wake| wake.recipient == *party)
    }
}
