//! Notices the sessions of this host whose process has exited.

use std::time::{Duration, Instant};

use fairway_host::ProcessTable;
use fairway_model::Result;
use fairway_store::Follower;
use fairway_watching::{Writer, exits, note_exits, write_followed};

/// A look costs a few system calls for each live session with a pid, and nothing of the database.
const LOOK_EVERY: Duration = Duration::from_secs(15);

pub struct Exits {
    table: ProcessTable,
    looked: Option<Instant>,
}

impl Exits {
    pub fn new() -> Self {
        Self { table: ProcessTable::open(), looked: None }
    }

    /// Records the exits since the last look, if that was long ago or a look is `urgent`. Says whether there were any.
    pub fn look(&mut self, follower: &mut Follower<Writer>, urgent: bool) -> Result<bool> {
        if !urgent && self.looked.is_some_and(|looked| looked.elapsed() < LOOK_EVERY) {
            return Ok(false);
        }
        let found = !exits(&self.table, follower.view(), &follower.store.caller.host).is_empty();
        if found {
            for ended in write_followed(follower, |tx| note_exits(tx, &self.table, true))? {
                tracing::info!("session {} is over: {}", ended.session_id, ended.reason);
            }
        }
        self.looked = Some(Instant::now());
        Ok(found)
    }
}
