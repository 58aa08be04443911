//! What is true for a while, and so sits beside the log and not in it. Each kind has a type of its own.

use std::collections::{BTreeMap, BTreeSet};

use fairway_database::{Ahead, Row, Value, encode, text};
use fairway_model::forge::ForgeHealth;
use fairway_model::wakes::{WakeAttempt, WatcherHealth};
use fairway_model::{Result, Span, Subject, Time};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Reader;

/// How long a watcher's claims and its heartbeat last unless they are renewed.
pub const WATCHER_TERM: Span = Span::seconds(20);

/// A kind of lease. One that cannot be read is as good as none.
pub trait Leased: Serialize + DeserializeOwned {
    /// One word, which starts the name of each lease of this kind.
    const KIND: &str;

    fn name_for(holder: &str) -> String {
        format!("{} {holder}", Self::KIND)
    }

    fn to_note(&self) -> String {
        encode(self)
    }

    fn from_note(note: &str) -> Option<Self> {
        serde_json::from_str(note).ok()
    }
}

/// A holder has one of each kind at most.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Lease<T> {
    pub holder: String,
    pub expires_at: Time,
    pub value: T,
}

impl<T> Lease<T> {
    /// For a watcher's lease. One that runs for much longer than its term was granted before the clock was set back.
    pub fn is_live(&self, now: Time) -> bool {
        now < self.expires_at && self.expires_at <= now + WATCHER_TERM + Span::seconds(5)
    }
}

/// That a watcher is running. Its holder starts with the watcher's host and a colon.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Heartbeat {
    pub sending: bool,
    /// A sentence for people, or empty.
    pub remark: String,
    /// The addresses that it cannot send to, each with the cause.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub faults: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub forge: Option<ForgeHealth>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub equipment: Option<Equipment>,
}

/// As much of a watcher's environment as `doctor` needs, in another terminal.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Equipment {
    /// Its `PATH`.
    pub search_path: String,
    /// The variables that it needs, and lacks.
    pub unset: BTreeSet<String>,
    pub has_a_screen: bool,
}

impl Leased for Heartbeat {
    const KIND: &str = "watcher";
}

/// The wakes that one watcher has in flight, each as the fact to record should the watcher die.
///
/// They are kept as lines, because a burst writes them all again at each commit and seldom reads them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct WakeClaims(String);

impl Leased for WakeClaims {
    const KIND: &str = "wakes";

    fn to_note(&self) -> String {
        self.0.clone()
    }

    fn from_note(note: &str) -> Option<Self> {
        Some(Self(note.into()))
    }
}

impl WakeClaims {
    pub fn of(subject: &Subject, attempt: &WakeAttempt) -> Self {
        // A list of the fields in their order is half as long, and serde reads it back as the struct.
        let WakeAttempt {
            recipient,
            also_told,
            kind,
            signature,
            keys,
            news_at,
            as_of,
            state,
            provider,
            target,
            reason,
            retry,
            stand_in,
        } = attempt;
        let fields = (
            recipient, also_told, kind, signature, keys, news_at, as_of, state, provider, target, reason, retry,
            stand_in,
        );
        Self(encode(&(subject, fields)) + "\n")
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn wakes(&self) -> impl Iterator<Item = (Subject, WakeAttempt)> {
        self.0.lines().flat_map(serde_json::from_str)
    }
}

impl<T: std::borrow::Borrow<WakeClaims>> FromIterator<T> for WakeClaims {
    fn from_iter<I: IntoIterator<Item = T>>(parts: I) -> Self {
        let parts: Vec<_> = parts.into_iter().collect();
        Self(parts.iter().map(|part| T::borrow(part).0.as_str()).collect::<Vec<_>>().concat())
    }
}

const NOT_OF_HOLDER: &str = "name <> $2";

fn selecting<T: Leased>(condition: &str, holder: &str) -> (String, [Value; 2]) {
    let sql =
        format!("SELECT name, expires_at, note FROM leases WHERE substr(name, 1, length($1)) = $1 AND {condition}");
    (sql, [text(T::name_for("")), text(T::name_for(holder))])
}

/// For [`Reader::leases`].
pub(crate) fn ask_ahead<T: Leased>(ahead: &mut Ahead) -> Result<()> {
    let (sql, values) = selecting::<T>(NOT_OF_HOLDER, "");
    ahead.ask(&sql, &values)
}

impl Reader {
    fn leases_where<T: Leased>(&mut self, condition: &str, holder: &str) -> Result<Vec<Lease<T>>> {
        let (sql, values) = selecting::<T>(condition, holder);
        let prefix = T::name_for("");
        let lease = |row: &dyn Row| {
            let (holder, expires_at) = (row.text(0)?[prefix.len()..].to_owned(), Time::from_millis(row.int(1)?));
            Ok(T::from_note(row.text(2)?).map(|value| Lease { holder, expires_at, value }))
        };
        let leases = self.connection.rows(&sql, &values, lease)?;
        Ok(leases.into_iter().flatten().collect())
    }

    /// Expired ones too.
    pub fn leases<T: Leased>(&mut self) -> Result<Vec<Lease<T>>> {
        self.leases_but("")
    }

    /// Like [`Reader::leases`], less the one that `holder` has.
    pub fn leases_but<T: Leased>(&mut self, holder: &str) -> Result<Vec<Lease<T>>> {
        self.leases_where(NOT_OF_HOLDER, holder)
    }

    /// What `holder` has, even if it has expired.
    pub fn leased<T: Leased>(&mut self, holder: &str) -> Result<Option<T>> {
        Ok(self.leases_where("name = $2", holder)?.pop().map(|lease| lease.value))
    }

    /// The wakes that live watchers are sending.
    pub fn wakes_in_flight(&mut self, now: Time) -> Result<Vec<WakeAttempt>> {
        let claims = self.leases::<WakeClaims>()?;
        let live = claims.iter().filter(|lease| lease.is_live(now));
        Ok(live.flat_map(|lease| lease.value.wakes()).map(|(_, wake)| wake).collect())
    }

    pub fn watcher_health(&mut self) -> Result<WatcherHealth> {
        let (beats, now) = (self.leases::<Heartbeat>()?, self.now());
        let live = || beats.iter().filter(|beat| beat.is_live(now)).map(|beat| &beat.value);
        Ok(WatcherHealth {
            alive: live().next().is_some(),
            sending: live().any(|beat| beat.sending),
            heartbeat_expires_at: beats.iter().map(|beat| beat.expires_at).max(),
            forge: live().filter_map(|beat| beat.forge.clone()).min_by_key(|forge| forge.outage.is_some()),
            faults: live().flat_map(|beat| beat.faults.clone()).collect(),
            notes: live().map(|beat| beat.remark.clone()).filter(|remark| !remark.is_empty()).collect(),
        })
    }
}
