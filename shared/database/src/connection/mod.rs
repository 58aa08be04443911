//! Connecting and beginning a transaction, which is where the two engines differ.

mod postgres;
mod row;
mod sql;
mod sqlite;
mod value;

pub use postgres::Postgres;
pub(crate) use postgres::network;
use row::Cell;
pub use row::{Row, Visitor};
pub use sql::{BATCH, slots};
pub use sqlite::Sqlite;
pub use value::{Value, decode, encode, text};

use std::io::ErrorKind;
use std::path::Path;
use std::time::{Duration, Instant};

use fairway_model::{Error, Result, Seq, Span, Time};

use crate::explain::{LOCK_WAIT, UNKNOWN_OUTCOME, allow_access, cut_off};
use crate::{Location, create_private};

/// A server that says nothing for this long is taken for gone: a cut cable closes no socket.
const ANSWER_WAIT: Duration = Duration::from_secs(30);

/// How long the server's clock is carried forward on ours, before it is read again.
const CLOCK_TRUSTED: Duration = Duration::from_secs(5);

const SERVER_CLOCK: &str = "SELECT CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS BIGINT)";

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
    /// A reading of the server's clock, and when it was taken.
    server_clock: Option<(Time, Instant)>,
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
            server_clock: None,
        };
        connection.connect().map(|()| connection)
    }

    fn connect(&mut self) -> Result<()> {
        let (identity, reads) = (self.location.identity(), self.access.only_reads());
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
        if self.is_sqlite() {
            return Ok(());
        }
        // Every query has an index. Statistics lag behind an import, and would have Postgres pass it over.
        let settings = format!(
            "SET lock_timeout = {}; SET default_transaction_read_only = {reads}; SET tcp_keepalives_idle = 30; \
             SET enable_seqscan = off; SET jit = off;",
            LOCK_WAIT.as_millis()
        );
        self.run_and_read_clock(&settings).inspect_err(|_| self.engine = None)
    }

    pub fn is_sqlite(&self) -> bool {
        self.location.file().is_some()
    }

    pub fn reopen(&mut self) -> Result<()> {
        self.engine = None;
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
        if stale { self.run_and_read_clock("") } else { Ok(()) }
    }

    /// One round trip for both.
    fn run_and_read_clock(&mut self, statements: &str) -> Result<()> {
        let millis = self.script_row(&format!("{statements} {SERVER_CLOCK}"))?.map(|row| row.int(0)).transpose()?;
        self.server_clock = millis.map(|millis| (Time::from_millis(millis), Instant::now()));
        Ok(())
    }

    /// The newest fact's sequence number.
    pub fn head(&mut self) -> Result<Seq> {
        Ok(self.number("SELECT max(seq) FROM facts", &[])?.unwrap_or(0))
    }

    pub fn begin_read(&mut self) -> Result<()> {
        self.begin("BEGIN", "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;")
    }

    /// Takes the one write lock. Without it, Postgres would commit sequence numbers out of order, and a follower
    /// would skip facts. The server takes it back from a holder that freezes, such as a laptop whose lid was shut.
    pub fn begin_write(&mut self) -> Result<()> {
        let postgres = format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '{}s'; \
             SELECT pg_advisory_xact_lock(28818017214161273);",
            self.answer_wait().unwrap_or_default().as_secs()
        );
        self.begin("BEGIN IMMEDIATE", &postgres)
    }

    fn begin(&mut self, sqlite: &str, postgres: &str) -> Result<()> {
        if self.was_replaced() {
            self.reopen()?;
        }
        let attempt =
            |this: &mut Self| if this.is_sqlite() { this.script(sqlite) } else { this.run_and_read_clock(postgres) };
        let was_connected = self.engine.is_some();
        let mut begun = attempt(self);
        // That an idle connection was cut shows only now, when nothing is lost by starting over.
        if was_connected && self.engine.is_none() {
            begun = attempt(self);
        }
        self.in_transaction = true;
        begun.inspect_err(|_| self.roll_back())
    }

    /// Runs `work` under the write lock. It is committed if it succeeds.
    pub fn writing<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.begin_write()?;
        work(self).and_then(|value| self.commit().map(|()| value)).inspect_err(|_| self.roll_back())
    }

    pub fn commit(&mut self) -> Result<()> {
        self.stay_connected()?;
        let committed = self.script("COMMIT");
        committed.map_err(|error| if self.engine.is_none() { error.hint(UNKNOWN_OUTCOME) } else { error })?;
        self.in_transaction = false;
        Ok(())
    }

    /// A rollback fails only when the transaction is already gone, which is what was wanted.
    pub fn roll_back(&mut self) {
        let _ = self.script("ROLLBACK");
        self.in_transaction = false;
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
