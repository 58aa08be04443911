//! Keeps a store within its limit on tasks, without counting them at each write.

use fairway_model::{Result, Seq, Time, limits};
use fairway_store::{Lease, Leased};
use serde::{Deserialize, Serialize};

use crate::Transaction;

/// The last count, and how long the log was then. Whatever replaces the log must drop it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Census {
    tasks: i64,
    head: Seq,
}

impl Leased for Census {
    const KIND: &str = "census";
}

impl Census {
    pub(crate) const HOLDER: &str = "store";
}

impl Transaction<'_> {
    pub fn has_room_for_tasks(&mut self, added: usize) -> Result<bool> {
        let (head, fits) = (self.world.head, |present: i64| present as usize + added <= limits::TASKS);
        // Each new task takes a fact, so the facts since the last count bound the tasks since then.
        if added == 0 || fits(head) {
            return Ok(true);
        }
        let last: Option<Census> = self.reader.leased(Census::HOLDER)?;
        if last.is_some_and(|last| fits(last.tasks + head - last.head)) {
            return Ok(true);
        }
        self.flush()?;
        let tasks: i64 = self.reader.count_by_status()?.values().sum();
        self.put_lease(&Lease {
            holder: Census::HOLDER.into(),
            expires_at: Time::default(),
            value: Census { tasks, head },
        })?;
        Ok(fits(tasks))
    }
}
