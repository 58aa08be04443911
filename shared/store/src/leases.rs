//! Claims that expire, and the watchers' heartbeats. They sit beside the log because they are not history.

use fairway_database::{Row, text};
use fairway_model::wakes::{WakeAttempt, WatcherHealth};
use fairway_model::{Result, Span, Subject, Time};

use crate::Reader;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Lease {
    pub name: String,
    pub holder: String,
    pub expires_at: Time,
    /// Whatever the next holder needs to know, should this one die.
    pub note: String,
}

impl Lease {
    /// How long a claim or a heartbeat lasts unless it is renewed.
    pub const TERM: Span = Span::seconds(20);

    /// One that runs for much longer than its term was granted before the clock was set back.
    pub fn is_live(&self, now: Time) -> bool {
        now < self.expires_at && self.expires_at <= now + Self::TERM + Span::seconds(5)
    }

    /// The name of a watcher's heartbeat, whose note is a sentence for people, or empty.
    pub fn heartbeat_name(holder: &str, sending: bool) -> String {
        format!("watcher {} {holder}", if sending { "sending" } else { "dry" })
    }
}

fn lease(row: &dyn Row) -> Result<Lease> {
    let expires_at = Time::from_millis(row.int(2)?);
    Ok(Lease { name: row.text(0)?.into(), holder: row.text(1)?.into(), expires_at, note: row.text(3)?.into() })
}

impl Reader {
    /// Leases whose names start with `prefix`, expired ones too.
    pub fn leases(&mut self, prefix: &str) -> Result<Vec<Lease>> {
        self.leases_but(prefix, "")
    }

    /// Like [`Reader::leases`], less the one named `own`.
    pub fn leases_but(&mut self, prefix: &str, own: &str) -> Result<Vec<Lease>> {
        let sql =
            "SELECT name, holder, expires_at, note FROM leases WHERE substr(name, 1, length($1)) = $1 AND name <> $2";
        self.connection.rows(sql, &[text(prefix), text(own)], lease)
    }

    pub fn watcher_health(&mut self) -> Result<WatcherHealth> {
        let (beats, now) = (self.leases("watcher ")?, self.now());
        let live = || beats.iter().filter(|beat| beat.is_live(now));
        Ok(WatcherHealth {
            alive: live().next().is_some(),
            sending: live().any(|beat| beat.name.starts_with("watcher sending ")),
            heartbeat_expires_at: beats.iter().map(|beat| beat.expires_at).max(),
            notes: live().map(|beat| beat.note.clone()).filter(|note| !note.is_empty()).collect(),
        })
    }
}

impl Lease {
    /// Starts the name of the lease that holds one watcher's claims.
    pub const CLAIMS: &str = "wakes ";

    /// The wakes that its holder has in flight.
    pub fn claims(&self) -> impl Iterator<Item = (Subject, WakeAttempt)> {
        self.note.lines().flat_map(serde_json::from_str)
    }
}
