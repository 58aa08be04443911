//! Claims that expire, and the watchers' heartbeats. They sit beside the log because they are not history.

use schemars::JsonSchema;
use serde::Serialize;

use super::sql::{Row, text};
use super::{Reader, Transaction};
use crate::{Result, Span, Time};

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

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct WatcherHealth {
    pub alive: bool,
    /// Whether a live watcher runs with `--send`.
    pub sending: bool,
    /// When the newest heartbeat runs, or ran, out.
    pub heartbeat_expires_at: Option<Time>,
    /// What live watchers want people to know, such as a config edit that waits for a restart.
    pub notes: Vec<String>,
}

fn lease(row: &dyn Row) -> Result<Lease> {
    let expires_at = Time::from_millis(row.int(2).unwrap_or(0));
    Ok(Lease { name: row.text(0).into(), holder: row.text(1).into(), expires_at, note: row.text(3).into() })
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

impl Transaction<'_> {
    /// Sets leases outright. The write lock is held, so reading them first is a safe way to claim.
    pub fn put_leases(&mut self, leases: &[Lease]) -> Result<()> {
        let sql = "INSERT INTO leases VALUES {rows} ON CONFLICT (name) \
                   DO UPDATE SET holder = excluded.holder, expires_at = excluded.expires_at, note = excluded.note";
        let row = |lease: &Lease| {
            [text(&lease.name), text(&lease.holder), lease.expires_at.millis().into(), text(&lease.note)]
        };
        self.reader.connection.insert(sql, leases.iter().map(row))
    }

    pub fn drop_leases(&mut self, names: impl IntoIterator<Item: ToString>) -> Result<()> {
        self.reader.connection.each_of("DELETE FROM leases WHERE name IN ({keys})", names, &mut |_| Ok(()))
    }
}
