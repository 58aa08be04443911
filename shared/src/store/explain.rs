//! Turns the engines' errors into ours: whether to try again, and what to do first.

use std::fmt::Display;
use std::io::ErrorKind;
use std::path::Path;

use super::Location;
use super::connection::LOCK_WAIT;
use crate::Error;

pub(super) const CHECK: &str = "run `fairway db check`, and restore a backup if it finds damage";
pub(super) const UNKNOWN_OUTCOME: &str = "the write may or may not have been recorded; look before you repeat it, \
                                          unless it had a --request-id, which makes repeating safe";
const NO_ROOM: &str = "nothing was written; make room on that disk, then run the command again";

pub(super) fn allow_access(database: &Path) -> String {
    format!("allow this process to read and write {}", database.parent().unwrap_or(database).display())
}

/// Whether a Postgres connection is of no further use after `error`.
pub(super) fn is_fatal(error: &sqlx::Error) -> bool {
    use sqlx::postgres::{PgDatabaseError, PgSeverity};
    let severity = error.as_database_error().and_then(|cause| cause.try_downcast_ref().map(PgDatabaseError::severity));
    severity != Some(PgSeverity::Error)
}

pub(super) fn explain(error: &sqlx::Error, location: &Location) -> Error {
    let busy = || {
        Error::try_again(format!("{location} stayed locked for {}s", LOCK_WAIT.as_secs()))
            .hint("nothing was written; run the command again")
    };
    let unreachable = |cause: &dyn Display| {
        Error::try_again(format!("cannot reach {location}: {cause}"))
            .hint("check that the database is up, then try again")
    };
    let refused = |cause: &dyn Display| Error::refused(format!("cannot use {location}: {cause}"));
    let insecure =
        |cause: &dyn Display| refused(cause).hint("check the server's TLS, and sslmode and sslrootcert in the URL");
    let cause = match error {
        sqlx::Error::Database(cause) => cause,
        sqlx::Error::PoolTimedOut => return unreachable(&"it did not answer in time"),
        sqlx::Error::Tls(cause) => return insecure(cause),
        // How a certificate that does not verify arrives.
        sqlx::Error::Io(cause) if cause.kind() == ErrorKind::InvalidData => return insecure(cause),
        sqlx::Error::Io(cause) if cause.kind() == ErrorKind::UnexpectedEof => {
            return unreachable(&"the connection was cut");
        }
        sqlx::Error::Io(cause) => return unreachable(cause),
        other => return unreachable(other),
    };
    let (code, refused) = (cause.code().unwrap_or_default(), refused(&cause.message()));
    match location {
        // SQLite's primary result code is the low byte.
        Location::File(path) => match code.parse::<u32>().map(|code| (code & 0xff, code >> 8)).unwrap_or_default() {
            (5 | 6 | 15, _) => busy(),
            (3 | 8 | 14, _) => refused.hint(allow_access(path)),
            (10, 4 | 5) => refused.hint(format!("the disk failed to sync, so {UNKNOWN_OUTCOME}")),
            (10, _) => refused.hint(format!("check that the disk has room, and {}", allow_access(path))),
            (13, _) => refused.hint(NO_ROOM),
            (11 | 26, _) => {
                refused.hint("it is damaged; put a backup in its place with `fairway db restore FILE --force`")
            }
            _ => refused.hint(CHECK),
        },
        Location::Postgres(_) => match code.as_ref() {
            "55P03" | "40001" | "40P01" => busy(),
            "53100" => refused.hint(NO_ROOM),
            "3D000" => Error::not_found(refused.message).hint("create it with `createdb`, then run `fairway init`"),
            "28000" | "28P01" => refused.hint("check the user and password in FAIRWAY_DB, PGPASSWORD or ~/.pgpass"),
            "42501" | "25006" => refused.hint("connect as a role that may do this, to the primary server"),
            code if ["08", "25P03", "53", "57"].iter().any(|class| code.starts_with(class)) => {
                unreachable(&cause.message())
            }
            _ => refused,
        },
    }
}
