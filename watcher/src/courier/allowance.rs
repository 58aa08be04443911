//! How many messages a notifier may be sent now: its rate limit, and any pause that its receiver asked for.
//!
//! Both are kept in the database, so they hold across watchers and restarts.

use fairway_model::config::Notifier;
use fairway_model::{Result, Span, Time};
use fairway_store::{Lease, Leased};
use fairway_watching::Transaction;
use serde::{Deserialize, Serialize};

const WINDOW: Span = Span::seconds(60);

pub struct Allowance {
    name: String,
    limit: Option<usize>,
    used: Used,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Used {
    /// How many messages went when, oldest first.
    spent: Vec<(Time, usize)>,
    /// From when until when.
    pause: Option<(Time, Time)>,
}

impl Leased for Used {
    const KIND: &str = "rate";
}

impl Allowance {
    pub fn of(tx: &mut Transaction<'_>, notifier: &Notifier) -> Result<Self> {
        let name = notifier.name.clone();
        let mut used: Used = tx.reader().leased(&name)?.unwrap_or_default();
        // What lies in the future was noted before the clock was set back.
        used.spent.retain(|&(at, _)| at <= tx.now && tx.now < at + WINDOW);
        used.pause = used.pause.filter(|&(from, until)| from <= tx.now && tx.now < until);
        Ok(Self { name, limit: notifier.messages_per_minute().map(|limit| limit as usize), used })
    }

    fn left_by_rate(&self) -> usize {
        let spent = self.used.spent.iter().map(|(_, count)| count).sum();
        self.limit.map_or(usize::MAX, |limit| limit.saturating_sub(spent))
    }

    pub fn left(&self) -> usize {
        if self.used.pause.is_some() { 0 } else { self.left_by_rate() }
    }

    /// When more may go, if none may now.
    pub fn reopens_at(&self) -> Option<Time> {
        let by_rate = self.used.spent.first().filter(|_| self.left_by_rate() == 0).map(|&(at, _)| at + WINDOW);
        by_rate.max(self.used.pause.map(|(_, until)| until))
    }

    /// When the next may go, if messages are to be spread evenly over the minute.
    pub fn next_even_turn(&self) -> Option<Time> {
        let (&(last, _), limit) = self.used.spent.last().zip(self.limit)?;
        Some(last + Span::from_millis(WINDOW.millis() / limit as i64))
    }

    pub fn spend(&mut self, tx: &mut Transaction<'_>, messages: usize) -> Result<()> {
        if messages == 0 || self.limit.is_none() {
            return Ok(());
        }
        self.used.spent.push((tx.now, messages));
        self.save(tx)
    }

    pub fn pause(&mut self, tx: &mut Transaction<'_>, length: Span) -> Result<()> {
        let until = self.used.pause.map_or(tx.now, |(_, until)| until).max(tx.now + length);
        self.used.pause = Some((tx.now, until));
        self.save(tx)
    }

    fn save(&self, tx: &mut Transaction<'_>) -> Result<()> {
        let expires_at = self.reopens_at().unwrap_or_default().max(tx.now + WINDOW);
        tx.put_lease(&Lease { holder: self.name.clone(), expires_at, value: self.used.clone() })
    }
}
