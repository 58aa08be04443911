//! Postgres, behind calls that block.

use std::io::ErrorKind;
use std::sync::OnceLock;

use std::time::Duration;

use fairway_model::{Error, Result};
use futures_util::TryStreamExt;
use sqlx::postgres::{PgDatabaseError, PgRow, PgSeverity};
use sqlx::{AssertSqlSafe, PgConnection, Row as _, Type, ValueRef};

use super::{Cell, Row};
use crate::explain::NO_ROOM;
use crate::location::certificate_remedy;
use crate::{Location, explain};

const CONNECT_WAIT: Duration = Duration::from_secs(10);

/// Given the place of a statement, and one of its rows.
pub(super) type Rows<'a> = &'a mut dyn FnMut(usize, &dyn Row) -> Result<()>;

pub struct Postgres(Box<PgConnection>);

/// Drives the sockets.
pub(crate) fn network() -> &'static tokio::runtime::Runtime {
    static RUNTIME: OnceLock<tokio::runtime::Runtime> = OnceLock::new();
    RUNTIME.get_or_init(|| {
        tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().expect("a thread can start")
    })
}

/// Blocks, whether or not the caller is itself inside a runtime.
fn wait<T>(future: impl Future<Output = T>) -> T {
    let _inside = network().enter();
    pollster::block_on(tokio::task::coop::unconstrained(future))
}

pub(crate) async fn within<T>(
    limit: Option<Duration>,
    answer: impl Future<Output = sqlx::Result<T>>,
) -> sqlx::Result<T> {
    match limit {
        Some(limit) => tokio::time::timeout(limit, answer).await.unwrap_or(Err(sqlx::Error::PoolTimedOut)),
        None => answer.await,
    }
}

impl Postgres {
    pub fn connect(server: &crate::Server) -> sqlx::Result<Self> {
        wait(within(Some(CONNECT_WAIT), server.connect())).map(|connection| Self(connection.into()))
    }

    /// Sends several statements in one message, which prepares nothing. `limit` is for each row.
    pub(super) fn each(&mut self, sql: String, limit: Option<Duration>, visit: Rows<'_>) -> sqlx::Result<Result<()>> {
        wait(async {
            let (mut answers, mut place) = (sqlx::raw_sql(AssertSqlSafe(sql)).fetch_many(&mut *self.0), 0);
            while let Some(answer) = within(limit, answers.try_next()).await? {
                match answer.right().map(|row| visit(place, &row)) {
                    Some(Ok(())) => {}
                    Some(Err(error)) => return Ok(Err(error)),
                    None => place += 1,
                }
            }
            Ok(Ok(()))
        })
    }
}

impl Row for PgRow {
    fn cell(&self, column: usize) -> Cell<'_> {
        let cell = match self.try_get_raw(column) {
            Ok(raw) if raw.is_null() => Ok(Cell::Null),
            Ok(raw) if <i64 as Type<sqlx::Postgres>>::compatible(&raw.type_info()) => {
                self.try_get(column).map(Cell::Int)
            }
            _ => self.try_get(column).map(|text: &str| Cell::Text(text.as_bytes())),
        };
        cell.unwrap_or(Cell::Other)
    }

    fn width(&self) -> usize {
        self.len()
    }
}

/// Whether the connection is of no further use after `error`.
pub(super) fn is_fatal(error: &sqlx::Error) -> bool {
    let cause = error.as_database_error().and_then(|cause| cause.try_downcast_ref::<PgDatabaseError>());
    // A pooler that has lost its server may call that a plain error, although the server may have committed.
    cause.is_none_or(|cause| cause.severity() != PgSeverity::Error || cause.code().starts_with("08"))
}

pub(super) fn explain(error: &sqlx::Error, location: &Location) -> Error {
    if let Some(remedy) = certificate_remedy(error) {
        return explain::unusable(location, error).hint(remedy);
    }
    // The driver reads these variables itself, and cannot be told to pass over a file that is not there.
    let misconfigured = || {
        explain::unusable(location, error).hint(
            "have PGSSLCERT and PGSSLKEY, or sslcert and sslkey, name a certificate and its key in PEM files; \
             to connect with no certificate, unset both variables",
        )
    };
    let is_over_tcp = location.server().is_some_and(|server| !server.is_on_a_socket());
    let insecure = |cause: &dyn std::fmt::Display| {
        explain::unusable(location, cause).hint(
            "name the server's authority with sslrootcert=FILE in the URL; sslmode=require encrypts without verifying, \
             and sslmode=prefer accepts a server that has no TLS",
        )
    };
    let cause = match error {
        sqlx::Error::Database(cause) => cause,
        sqlx::Error::PoolTimedOut => return explain::unreachable(location, "it did not answer in time"),
        sqlx::Error::Tls(cause) => return insecure(cause),
        sqlx::Error::Configuration(_) => return misconfigured(),
        sqlx::Error::Io(cause) if cause.kind() == ErrorKind::NotFound && is_over_tcp => return misconfigured(),
        // How a certificate that does not verify arrives.
        sqlx::Error::Io(cause) if cause.kind() == ErrorKind::InvalidData => return insecure(cause),
        sqlx::Error::Io(cause) if cause.kind() == ErrorKind::UnexpectedEof => return explain::cut_off(location),
        sqlx::Error::Io(cause) => return explain::unreachable(location, cause),
        other => return explain::unreachable(location, other),
    };
    let refused = explain::unusable(location, cause.message());
    match cause.code().unwrap_or_default().as_ref() {
        "55P03" | "40001" | "40P01" => explain::busy(location),
        "53300" => explain::out_of_connections(location, cause.message()),
        // PgBouncer has one code for all its errors.
        "08P01" if cause.message().contains("_conn") => explain::out_of_connections(location, cause.message()),
        "53100" => refused.hint(NO_ROOM),
        "3D000" => Error::not_found(refused.message).hint("create it with `createdb`, then run `fairway init`"),
        "28000" | "28P01" => refused.hint("check the user and password in FAIRWAY_DB, PGPASSWORD or ~/.pgpass"),
        "42501" | "25006" => refused.hint("connect as a role that may do this, to the primary server"),
        code if ["08", "25P03", "53", "57"].iter().any(|class| code.starts_with(class)) => {
            explain::unreachable(location, cause.message())
        }
        _ => refused,
    }
}
