//! A notifier's `rate_limit_per_minute`. It is counted in the database, so it holds across watchers and restarts.

use fairway_shared::config::Notifier;
use fairway_shared::store::{Lease, Transaction};
use fairway_shared::{Result, Span, Time};

const WINDOW: Span = Span::seconds(60);

pub struct Allowance {
    name: String,
    limit: usize,
    /// How many messages went when, oldest first.
    spent: Vec<(Time, usize)>,
}

impl Allowance {
    /// With none, the notifier has no limit.
    pub fn of(tx: &mut Transaction<'_>, notifier: &Notifier) -> Result<Option<Self>> {
        let Some(limit) = notifier.rate_limit_per_minute.filter(|&limit| limit > 0) else { return Ok(None) };
        let name = format!("rate {}", notifier.name);
        let lease = tx.reader().leases(&name)?.into_iter().find(|lease| lease.name == name);
        let mut spent: Vec<(Time, usize)> =
            lease.and_then(|lease| serde_json::from_str(&lease.note).ok()).unwrap_or_default();
        spent.retain(|&(at, _)| at <= tx.now && tx.now < at + WINDOW);
        Ok(Some(Self { name, limit: limit as usize, spent }))
    }

    pub fn left(&self) -> usize {
        self.limit.saturating_sub(self.spent.iter().map(|(_, count)| count).sum())
    }

    /// When more may go, if none may now.
    pub fn reopens_at(&self) -> Option<Time> {
        self.spent.first().filter(|_| self.left() == 0).map(|&(at, _)| at + WINDOW)
    }

    pub fn spend(&mut self, tx: &mut Transaction<'_>, messages: usize) -> Result<()> {
        if messages == 0 {
            return Ok(());
        }
        self.spent.push((tx.now, messages));
        let note = serde_json::to_string(&self.spent).expect("times and counts can always be written");
        tx.put_leases(&[Lease { name: self.name.clone(), holder: String::new(), expires_at: tx.now + WINDOW, note }])
    }
}
