//! One round trip to Postgres.
//!
//! Each transaction brings its own settings, and they end with it: behind a pooler, the next may be another client's.

use std::time::Instant;

use fairway_model::{Result, Time};

use super::Engine;
use super::postgres::{Rows, explain, is_fatal};
use crate::Connection;
use crate::explain::{LOCK_WAIT, cut_off};

pub(super) const CLOCK: &str = "CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS BIGINT)";
pub(super) const HEAD: &str = "(SELECT coalesce(max(seq), 0) FROM facts)";

/// Without it, sequence numbers would commit out of order, and a follower would skip facts.
pub(super) const TAKE_LOCK: &str = "pg_advisory_xact_lock(28818017214161273)";

/// How much of a long write is held back, to go with the next round trip.
const QUEUED_BYTES: usize = 1 << 20;

/// `begin`, the settings, `then`, and last a reading of the server's clock.
pub(super) fn opening(begin: &str, then: &[String]) -> Vec<String> {
    // Every query has an index. Statistics lag behind an import, and would have Postgres pass it over.
    let settings = [&format!("lock_timeout = {}", LOCK_WAIT.as_millis()), "enable_seqscan = off", "jit = off"];
    let settings = settings.map(|setting| format!("SET LOCAL {setting}"));
    [&[begin.into()][..], &settings, then, &[format!("SELECT {CLOCK}")]].concat()
}

/// What awaits the next round trip, since its answer is not needed.
#[derive(Default)]
pub(super) struct Queued {
    pub opening: Option<Vec<String>>,
    changes: Vec<String>,
    bytes: usize,
}

impl Connection {
    pub(super) fn queue(&mut self, change: String) -> Result<()> {
        self.queued.bytes += change.len();
        self.queued.changes.push(change);
        if self.queued.bytes < QUEUED_BYTES { Ok(()) } else { self.exchange(&[], &mut |_, _| Ok(())) }
    }

    /// Outside a transaction, the statements are a transaction of their own, which the server ends unasked.
    pub(super) fn exchange(&mut self, statements: &[String], visit: Rows<'_>) -> Result<()> {
        let Queued { opening: queued, changes, .. } = std::mem::take(&mut self.queued);
        let access = if self.access.only_reads() { ", READ ONLY" } else { "" };
        let alone = || opening(&format!("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ{access}"), &[]);
        let Some(opening) = queued.or_else(|| (!self.in_transaction).then(alone)) else {
            return self.send(&[], &changes, statements, visit);
        };
        // That an idle connection was cut shows only now, when nothing is lost by starting over.
        if self.engine.is_some() {
            let mut has_answered = false;
            let sent = self.send(&opening, &changes, statements, &mut |place, row| {
                has_answered = true;
                visit(place, row)
            });
            if self.engine.is_some() || has_answered {
                return sent;
            }
        }
        self.connect().and_then(|()| self.send(&opening, &changes, statements, visit))
    }

    /// Never sends twice.
    pub(super) fn send(
        &mut self,
        opening: &[String],
        changes: &[String],
        statements: &[String],
        visit: Rows<'_>,
    ) -> Result<()> {
        let message = opening.iter().chain(changes).chain(statements).map(String::as_str);
        let (message, limit) = (message.collect::<Vec<_>>().join(";\n"), self.answer_wait());
        let Some(Engine::Postgres(engine)) = &mut self.engine else { return Err(cut_off(&self.location)) };
        self.round_trips += 1;
        let sent = engine.each(message, limit, &mut |place, row| {
            if place + 1 == opening.len() {
                self.server_clock = Some((Time::from_millis(row.int(0)?), Instant::now()));
            }
            place.checked_sub(opening.len() + changes.len()).map_or(Ok(()), |place| visit(place, row))
        });
        sent.map_err(|error| {
            self.engine.take_if(|_| is_fatal(&error));
            explain(&error, &self.location)
        })?
    }
}
