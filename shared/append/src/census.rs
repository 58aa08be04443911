//! Keeps a store within its limit on tasks, without counting them at each write.

use fairway_database::encode;
use fairway_model::{Result, Seq, Time, limits};
use fairway_store::Lease;

use crate::Transaction;

/// The lease that notes the last count, and how long the log was then. Whatever replaces the log must drop it.
pub(crate) const CENSUS: &str = "census";

impl Transaction<'_> {
    pub fn has_room_for_tasks(&mut self, added: usize) -> Result<bool> {
        let (head, fits) = (self.world.head, |present: i64| present as usize + added <= limits::TASKS);
        // Each new task takes a fact, so the facts since the last count bound the tasks since then.
        if added == 0 || fits(head) {
            return Ok(true);
        }
        let last = self.reader.leases(CENSUS)?.pop().and_then(|lease| serde_json::from_str(&lease.note).ok());
        if last.is_some_and(|(tasks, then): (i64, Seq)| fits(tasks + head - then)) {
            return Ok(true);
        }
        self.flush()?;
        let tasks: i64 = self.reader.count_by_status()?.values().sum();
        let note = encode(&(tasks, head));
        self.put_leases(&[Lease { name: CENSUS.into(), holder: String::new(), expires_at: Time::default(), note }])?;
        Ok(fits(tasks))
    }
}
