//! Connecting and beginning a transaction: the only places where the two engines differ.

use std::fmt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use sqlx::postgres::PgConnectOptions;
use sqlx::sqlite::{SqliteConnectOptions, SqliteSynchronous};
use sqlx::{ConnectOptions, Connection as _, PgConnection, SqliteConnection};

use crate::{Error, Result, Span, Time};

/// How long a write waits for another before it gives up with "try again".
pub(super) const LOCK_WAIT: Duration = Duration::from_secs(10);
const CONNECT_WAIT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub enum Location {
    File(PathBuf),
    Postgres(Box<PgConnectOptions>),
}

impl Location {
    pub fn parse(typed: &str, cwd: &Path) -> Result<Self> {
        match typed.split_once("://") {
            None => Ok(Self::File(cwd.join(typed))),
            // The cause is left out because it can quote the password.
            Some(("postgres" | "postgresql", _)) => {
                PgConnectOptions::from_str(typed).map(|options| Self::Postgres(options.into())).map_err(|_| {
                    Error::usage("the database address is not a valid Postgres URL")
                        .hint("write it like postgres://user:password@host:5432/database")
                })
            }
            Some(_) => Err(Error::usage("the database must be a file's path or a postgres:// URL")),
        }
    }

    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Postgres(_) => None,
        }
    }

    /// Which file the path leads to now, to notice one that was swapped under an open connection.
    fn identity(&self) -> Option<u64> {
        Some(self.file()?.metadata().ok()?.ino())
    }
}

/// Never shows a password.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Postgres(options) => {
                let database = options.get_database().unwrap_or_default();
                write!(
                    f,
                    "postgres://{}@{}:{}/{database}",
                    options.get_username(),
                    options.get_host(),
                    options.get_port()
                )
            }
        }
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
    Create,
}

pub(super) enum Engine {
    Sqlite(SqliteConnection),
    Postgres(Box<PgConnection>),
}

pub(super) struct Connection {
    /// Empty only while the connection is being closed.
    pub engine: Option<Engine>,
    pub location: Location,
    pub in_transaction: bool,
    pub effort: (u64, u64),
    access: Access,
    identity: Option<u64>,
    /// A reading of the server's clock, and when it was taken.
    server_clock: Option<(Time, Instant)>,
}

/// Drives Postgres sockets. SQLite has a worker thread of its own, so most commands never start this.
pub(super) fn network() -> &'static tokio::runtime::Runtime {
    static RUNTIME: OnceLock<tokio::runtime::Runtime> = OnceLock::new();
    RUNTIME.get_or_init(|| {
        tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().expect("a thread can start")
    })
}

/// Blocks on one of sqlx's futures, whether or not the caller is itself inside a runtime.
pub(super) fn wait<T>(future: impl Future<Output = T>) -> T {
    pollster::block_on(tokio::task::coop::unconstrained(future))
}

impl Connection {
    pub fn open(location: &Location, access: Access) -> Result<Self> {
        let engine = match location {
            Location::File(path) => {
                prepare_file(path, access)?;
                let options = SqliteConnectOptions::new()
                    .filename(path)
                    .read_only(access == Access::Read)
                    .busy_timeout(LOCK_WAIT)
                    .synchronous(SqliteSynchronous::Full)
                    .row_buffer_size(4096)
                    .disable_statement_logging();
                wait(options.connect()).map(Engine::Sqlite)
            }
            Location::Postgres(options) => {
                let _inside = network().enter();
                let options = options.clone().application_name("fairway").disable_statement_logging();
                wait(tokio::time::timeout(CONNECT_WAIT, options.connect()))
                    .unwrap_or(Err(sqlx::Error::PoolTimedOut))
                    .map(|connection| Engine::Postgres(connection.into()))
            }
        };
        let mut connection = Self {
            engine: Some(engine.map_err(|error| super::sql::explain(&error, location))?),
            location: location.clone(),
            in_transaction: false,
            effort: (0, 0),
            access,
            identity: location.identity(),
            server_clock: None,
        };
        if !connection.is_sqlite() {
            let read_only = if access == Access::Read { "on" } else { "off" };
            connection.script(&format!(
                "SET lock_timeout = {}; SET default_transaction_read_only = {read_only}",
                LOCK_WAIT.as_millis()
            ))?;
            connection.read_server_clock()?;
        }
        Ok(connection)
    }

    pub fn is_sqlite(&self) -> bool {
        self.location.file().is_some()
    }

    pub fn reopen(&mut self) -> Result<()> {
        let access = if self.access == Access::Read { Access::Read } else { Access::Write };
        let mut fresh = Self::open(&self.location, access)?;
        fresh.effort = self.effort;
        *self = fresh;
        Ok(())
    }

    pub fn was_replaced(&self) -> bool {
        self.location.identity() != self.identity
    }

    pub fn now(&self) -> Time {
        match self.server_clock {
            Some((time, read_at)) => time + Span::from_millis(read_at.elapsed().as_millis() as i64),
            None => Time::system(),
        }
    }

    pub fn read_server_clock(&mut self) -> Result<()> {
        if !self.is_sqlite() {
            let sql = "SELECT CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS BIGINT)";
            self.server_clock = self.number(sql, &[])?.map(|millis| (Time::from_millis(millis), Instant::now()));
        }
        Ok(())
    }

    pub fn begin_read(&mut self) -> Result<()> {
        self.script(if self.is_sqlite() { "BEGIN" } else { "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" })?;
        self.in_transaction = true;
        Ok(())
    }

    /// Takes the one write lock. Without it, Postgres would commit sequence numbers out of order,
    /// and a follower would skip facts.
    pub fn begin_write(&mut self) -> Result<()> {
        let postgres = "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(28818017214161273)";
        self.in_transaction = true;
        let begun = self.script(if self.is_sqlite() { "BEGIN IMMEDIATE" } else { postgres });
        begun.and_then(|()| self.read_server_clock()).inspect_err(|_| self.roll_back())
    }

    pub fn commit(&mut self) -> Result<()> {
        self.script("COMMIT")?;
        self.in_transaction = false;
        Ok(())
    }

    /// A rollback fails only when the transaction is already gone, which is what was wanted.
    pub fn roll_back(&mut self) {
        let _ = self.script("ROLLBACK");
        self.in_transaction = false;
    }
}

impl Drop for Connection {
    /// Waits for the close, in which SQLite folds its write-ahead log into the main file.
    fn drop(&mut self) {
        if let Some(Engine::Sqlite(connection)) = self.engine.take() {
            let _ = wait(connection.close());
        }
    }
}

fn prepare_file(path: &Path, access: Access) -> Result<()> {
    match path.try_exists() {
        Ok(true) => Ok(()),
        Ok(false) if access == Access::Create => {
            // SQLite gives its side files the mode of this one.
            let mut private = std::fs::OpenOptions::new();
            private.write(true).create(true).truncate(false).mode(0o600);
            let made = path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| private.open(path));
            made.map(drop).map_err(|error| Error::file("create", path, &error))
        }
        Ok(false) => {
            Err(Error::not_found(format!("there is no database at {}", path.display())).hint("run `fairway init`"))
        }
        Err(error) => Err(Error::file("open", path, &error).hint(super::sql::allow_access(path))),
    }
}
