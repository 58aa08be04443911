//! Connecting and beginning a transaction, which is where the two engines differ.

mod ahead;
mod answers;
mod draft;
mod exchange;
mod literals;
mod numbering;
mod postgres;
mod row;
mod sql;
mod sqlite;
mod value;

use ahead::Foreseen;
pub use ahead::{Ahead, ByKey, Column};
pub use draft::Changes;
use draft::Draft;
use exchange::{Queued, TAKE_LOCK, opening};
pub use numbering::StandIn;
pub use postgres::Postgres;
pub(crate) use postgres::{network, within};
use row::Cell;
pub use row::{Row, Visitor};
pub use sql::{BATCH, slots};
pub use sqlite::Sqlite;
pub use value::{Value, decode, decode_fact, encode, parse_fact, text};

use std::io::ErrorKind;
use std::path::Path;
use std::time::{Duration, Instant};

use fairway_model::{Error, Result, Seq, Span, Time};

use crate::explain::{UNKNOWN_OUTCOME, allow_access, cut_off};
use crate::{Location, create_private};

/// A server that says nothing for this long is taken for gone: a cut cable closes no socket.
const ANSWER_WAIT: Duration = Duration::from_secs(30);

/// How long the server's clock is carried forward on ours, before it is read again.
const CLOCK_TRUSTED: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    /// Reads a file that is not the project's database, and leaves nothing beside it.
    Archive,
    Write,
    Create,
}

impl Access {
    pub fn only_reads(self) -> bool {
        matches!(self, Self::Read | Self::Archive)
    }
}

pub enum Engine {
    Sqlite(Sqlite),
    Postgres(Postgres),
}

pub struct Connection {
    /// Empty once the connection is lost. The next statement outside a transaction connects again.
    pub engine: Option<Engine>,
    pub location: Location,
    pub in_transaction: bool,
    pub effort: (u64, u64),
    access: Access,
    identity: Option<(u64, u64)>,
    patient: bool,
    caches_little: bool,
    /// A reading of the server's clock, and when it was taken.
    server_clock: Option<(Time, Instant)>,
    /// This and the rest are for Postgres alone.
    pub round_trips: u64,
    queued: Queued,
    has_lock: bool,
    read_under_lock: Vec<String>,
    /// What is read ahead is kept between transactions, for a command that ends soon.
    pub brief: bool,
    foreseen: Foreseen,
    head_seen: Seq,
    draft: Option<Draft>,
}

impl Connection {
    pub fn open(location: &Location, access: Access) -> Result<Self> {
        location.file().map_or(Ok(()), |path| prepare_file(path, access))?;
        let mut connection = Self {
            engine: None,
            location: location.clone(),
            in_transaction: false,
            effort: (0, 0),
            access,
            identity: None,
            patient: false,
            caches_little: false,
            server_clock: None,
            round_trips: 0,
            queued: Queued::default(),
            has_lock: false,
            read_under_lock: Vec::new(),
            brief: false,
            foreseen: Foreseen::default(),
            head_seen: 0,
            draft: None,
        };
        connection.connect().map(|()| connection)
    }

    fn connect(&mut self) -> Result<()> {
        let identity = self.location.identity();
        let engine = match &self.location {
            Location::File(path) => {
                let whole = std::path::absolute(path).map_err(|error| Error::file("open", path, &error))?;
                Engine::Sqlite(Sqlite::connect(&whole, self.access).map_err(|error| sqlite::explain(&error, path))?)
            }
            Location::Postgres(options) => {
                Engine::Postgres(Postgres::connect(options).map_err(|error| postgres::explain(&error, &self.location))?)
            }
        };
        (self.engine, self.identity) = (Some(engine), identity);
        if self.caches_little {
            self.cache_little();
        }
        Ok(())
    }

    /// For one of many connections in a process. The system's own cache still holds the file's pages.
    pub fn cache_little(&mut self) {
        self.caches_little = true;
        if let Some(Engine::Sqlite(engine)) = &self.engine {
            engine.script("PRAGMA cache_size = -128").unwrap_or_default();
        }
    }

    pub fn is_sqlite(&self) -> bool {
        self.location.file().is_some()
    }

    pub fn reopen(&mut self) -> Result<()> {
        (self.engine, self.foreseen) = (None, Foreseen::default());
        self.location.file().map_or(Ok(()), |path| prepare_file(path, Access::Write))?;
        self.connect()
    }

    pub fn stay_connected(&mut self) -> Result<()> {
        match (&self.engine, self.in_transaction) {
            (Some(_), _) => Ok(()),
            (None, false) => self.reopen(),
            (None, true) => Err(cut_off(&self.location)),
        }
    }

    pub fn was_replaced(&self) -> bool {
        self.location.identity() != self.identity
    }

    /// For work on the whole store, where one statement or one pause may rightly take long.
    pub fn be_patient(&mut self) {
        self.patient = true;
    }

    pub fn answer_wait(&self) -> Option<Duration> {
        (!self.is_sqlite() && !self.patient).then_some(ANSWER_WAIT)
    }

    pub fn now(&self) -> Time {
        match self.server_clock {
            Some((time, read_at)) => time + Span::from_millis(read_at.elapsed().as_millis() as i64),
            None => Time::system(),
        }
    }

    /// Follows the server's clock when it steps, or when this machine has slept.
    pub fn refresh_clock(&mut self) -> Result<()> {
        let stale = self.server_clock.is_some_and(|(_, read_at)| read_at.elapsed() > CLOCK_TRUSTED);
        if stale { self.exchange(&[], &mut |_, _| Ok(())) } else { Ok(()) }
    }

    /// The newest fact's sequence number. In a draft, the newest when the draft last read.
    pub fn head(&mut self) -> Result<Seq> {
        match self.draft.as_ref().and_then(Draft::head).or(self.foreseen.head) {
            Some(head) => Ok(head),
            None => Ok(self.number("SELECT max(seq) FROM facts", &[])?.unwrap_or(0)),
        }
    }

    pub fn begin_read(&mut self) -> Result<()> {
        self.begin("BEGIN", || opening("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", &[]))
    }

    /// Takes the one write lock, until the transaction ends. On Postgres, `ahead` is read in the same round trip.
    ///
    /// The server takes the lock back from a holder that freezes, such as a laptop whose lid was shut.
    pub fn begin_write(&mut self, ahead: Option<&Ahead>) -> Result<()> {
        let idle = self.answer_wait().unwrap_or_default().as_secs();
        self.begin("BEGIN IMMEDIATE", || {
            // A server that is stuck sending rows is not idle, and sends no keepalives.
            let [freeze, stuck] = ["idle_in_transaction_session_timeout", "tcp_user_timeout"]
                .map(|limit| format!("SET LOCAL {limit} = '{idle}s'"));
            let then = [freeze, stuck, "SET LOCAL tcp_keepalives_idle = 30".into(), format!("SELECT {TAKE_LOCK}")];
            opening("BEGIN ISOLATION LEVEL READ COMMITTED", &then)
        })?;
        if self.is_sqlite() {
            return Ok(());
        }
        (self.has_lock, self.read_under_lock) = (true, Vec::new());
        let locked = match ahead {
            Some(ahead) => self.read_ahead(ahead),
            None => self.exchange(&[], &mut |_, _| Ok(())),
        };
        locked.inspect_err(|_| self.roll_back())
    }

    fn begin(&mut self, sqlite: &str, postgres: impl FnOnce() -> Vec<String>) -> Result<()> {
        if self.was_replaced() {
            self.reopen()?;
        }
        if self.is_sqlite() {
            self.script(sqlite)?;
        } else {
            (self.queued.opening, self.foreseen) = (Some(postgres()), Foreseen::default());
        }
        self.in_transaction = true;
        Ok(())
    }

    fn end(&mut self) {
        (self.in_transaction, self.has_lock, self.foreseen) = (false, false, Foreseen::default());
    }

    /// Runs `work` under the write lock. It is committed if it succeeds.
    pub fn writing<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.begin_write(None)?;
        work(self).and_then(|value| self.commit().map(|()| value)).inspect_err(|_| self.roll_back())
    }

    pub fn commit(&mut self) -> Result<()> {
        self.stay_connected()?;
        let committed = self.script("COMMIT");
        committed.map_err(|error| if self.engine.is_none() { error.hint(UNKNOWN_OUTCOME) } else { error })?;
        self.end();
        Ok(())
    }

    /// A rollback fails only when the transaction is already gone, which is what was wanted.
    pub fn roll_back(&mut self) {
        let has_begun = std::mem::take(&mut self.queued).opening.is_none();
        if self.in_transaction && has_begun {
            let _ = self.script("ROLLBACK");
        }
        self.end();
    }

    /// For a file that is not ours to alter. The last writer to close folds SQLite's write-ahead log into the file,
    /// and while a reader has it open, this connection is not the last.
    pub fn close_untouched(self) {
        let mut reader = self.is_sqlite().then(|| Self::open(&self.location, Access::Read).ok()).flatten();
        let _ = reader.as_mut().map(|reader| reader.number("SELECT count(*) FROM sqlite_schema", &[]));
        drop(self);
    }
}

fn prepare_file(path: &Path, access: Access) -> Result<()> {
    match path.try_exists() {
        Ok(true) => Ok(()),
        // SQLite gives its side files the mode of this one.
        Ok(false) if access == Access::Create => {
            match path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| create_private(path)) {
                Err(error) if error.kind() != ErrorKind::AlreadyExists => {
                    Err(Error::file("create", path, &error).hint(allow_access(path)))
                }
                _ => Ok(()),
            }
        }
        Ok(false) => {
            Err(Error::not_found(format!("there is no database at {}", path.display())).hint("run `fairway init`"))
        }
        Err(error) => Err(Error::file("open", path, &error).hint(allow_access(path))),
    }
}

/// Gives its connection only to a crate that can name this trait. The dashboard and the watcher cannot.
pub trait Connected {
    fn connection(&mut self) -> &mut Connection;
}
