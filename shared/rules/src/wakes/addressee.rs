//! Who has to be told once. A party is told at any one of its addresses, and a person at each of their notifiers.

use std::sync::Arc;

use fairway_model::wakes::WakeAttempt;
use fairway_model::{NewsKey, Party, Recorded};
use fairway_state::Mailbox;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Addressee<'a> {
    pub party: &'a Party,
    pub notifier: Option<&'a str>,
}

impl<'a> Addressee<'a> {
    pub fn new(party: &'a Party, target: Option<&'a str>) -> Self {
        Self { party, notifier: target.filter(|_| *party == Party::Escalation) }
    }

    pub fn of(attempt: &'a WakeAttempt) -> Self {
        Self::new(&attempt.recipient, attempt.target.as_deref())
    }

    pub(super) fn is_at(self, attempt: &WakeAttempt) -> bool {
        self.notifier.is_none_or(|notifier| attempt.target.as_deref() == Some(notifier))
    }

    /// The attempts that carried `key` to it, oldest first.
    pub fn attempts<'m>(
        self,
        mailbox: &'m Mailbox,
        key: &NewsKey,
    ) -> impl DoubleEndedIterator<Item = &'m Recorded<Arc<WakeAttempt>>> + use<'a, 'm> {
        mailbox.attempts(key).filter(move |attempt| attempt.recipient == *self.party && self.is_at(attempt))
    }

    pub fn was_told(self, mailbox: &Mailbox, key: &NewsKey) -> bool {
        let only_elsewhere = || {
            let mut told = mailbox.attempts(key).filter(|attempt| attempt.tells(self.party)).peekable();
            told.peek().is_some() && told.all(|attempt| !self.is_at(attempt))
        };
        mailbox.was_told(self.party, key) && !only_elsewhere()
    }
}
