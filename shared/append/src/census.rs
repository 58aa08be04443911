//! Keeps a store within its limits on tasks, without counting them at each write.

use fairway_database::Connected;
use fairway_model::{Result, Seq, Time, limits};
use fairway_store::{Lease, Leased};
use serde::{Deserialize, Serialize};

use crate::Transaction;

/// The last count, and how long the log was then. Whatever replaces the log must drop it.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Census {
    tasks: i64,
    open: i64,
    head: Seq,
}

impl Leased for Census {
    const KIND: &str = "census";
}

impl Census {
    pub(crate) const HOLDER: &str = "store";

    /// Each task that is added or reopened takes a fact, so the facts since the count bound the tasks since then.
    fn check(&self, head: Seq, added: usize, opened: usize) -> Result<()> {
        let exceeds =
            |counted: i64, more: usize, limit| more > 0 && (counted + head - self.head) as usize + more > limit;
        if exceeds(self.tasks, added, limits::TASKS) {
            Err(limits::too_many_tasks())
        } else if exceeds(self.open, opened, limits::OPEN_TASKS) {
            Err(limits::too_many_open_tasks())
        } else {
            Ok(())
        }
    }
}

impl Transaction<'_> {
    /// `opened` of the `added` tasks are unfinished.
    pub fn refuse_too_many_tasks(&mut self, added: usize, opened: usize) -> Result<()> {
        // A draft's numbers are not final. Writers that race may pass a limit by the few tasks that they add.
        let connection = self.reader.connection();
        let head = if connection.is_drafting() { connection.head_seen() } else { self.world.head };
        let fits = |census: Census| census.check(head, added, opened).is_ok();
        if fits(Census::default()) || self.reader.leased(Census::HOLDER)?.is_some_and(fits) {
            return Ok(());
        }
        self.flush()?;
        let counts = self.reader.count_by_status()?;
        let open = counts.iter().filter(|(status, _)| !self.config.states.is_terminal(status)).map(|(_, count)| count);
        let census = Census { tasks: counts.values().sum(), open: open.sum(), head };
        census.check(head, added, opened)?;
        self.put_lease(&Lease { holder: Census::HOLDER.into(), expires_at: Time::default(), value: census })
    }
}
