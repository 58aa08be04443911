//! SQLite, called on the caller's own thread: handing each statement to another would cost more than running it.

use std::path::Path;

use fairway_model::{Error, Result};
use rusqlite::types::{ToSqlOutput, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, ToSql, ffi};

use super::{Cell, Row, Value, Visitor};
use crate::explain::{CHECK, NO_ROOM, UNKNOWN_OUTCOME, allow_access};
use crate::{Access, LOCK_WAIT, Location, explain};

const STATEMENTS_KEPT: usize = 64;

pub struct Sqlite(Connection);

impl Sqlite {
    /// `path` must be absolute.
    pub fn connect(path: &Path, access: Access) -> rusqlite::Result<Self> {
        let mode =
            if access.only_reads() { OpenFlags::SQLITE_OPEN_READ_ONLY } else { OpenFlags::SQLITE_OPEN_READ_WRITE };
        let flags = mode | OpenFlags::SQLITE_OPEN_NO_MUTEX | OpenFlags::SQLITE_OPEN_URI;
        let has_log = || path.canonicalize().is_ok_and(|path| crate::has_log(&path));
        let frozen = (access == Access::Archive && !has_log()).then(|| url::Url::from_file_path(path).ok()).flatten();
        let connection = match frozen {
            Some(url) => Connection::open_with_flags(format!("{url}?immutable=1"), flags)?,
            None => Connection::open_with_flags(path, flags)?,
        };
        connection.busy_timeout(LOCK_WAIT)?;
        connection.set_prepared_statement_cache_capacity(STATEMENTS_KEPT);
        if !access.only_reads() {
            // On macOS a plain fsync stops at the drive's cache.
            connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")?;
        }
        Ok(Self(connection))
    }

    pub fn script(&self, sql: &str) -> rusqlite::Result<()> {
        self.0.execute_batch(sql)
    }

    /// Given the values for several runs of the statement, it makes them all.
    pub fn each(&self, sql: &str, values: &[Value], visit: Visitor<'_>) -> rusqlite::Result<Result<()>> {
        let mut statement = self.0.prepare_cached(sql)?;
        // To SQLite `$2` is only a name, and its place is where it first appears.
        let number = |place| statement.parameter_name(place).and_then(|name| name[1..].parse().ok()).unwrap_or(place);
        let numbers: Vec<usize> = (1..=statement.parameter_count()).map(number).collect();
        let mut runs = values.chunks(numbers.len().max(1));
        for values in [runs.next().unwrap_or_default()].into_iter().chain(runs) {
            for (place, number) in (1..).zip(&numbers) {
                statement.raw_bind_parameter::<usize, _>(place, &values[number - 1])?;
            }
            let mut rows = statement.raw_query();
            while let Some(row) = rows.next()? {
                if let Err(error) = visit(row) {
                    return Ok(Err(error));
                }
            }
        }
        Ok(Ok(()))
    }
}

impl ToSql for Value {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        match self {
            Self::Int(number) => number.to_sql(),
            Self::Text(text) => text.to_sql(),
        }
    }
}

impl Row for rusqlite::Row<'_> {
    fn cell(&self, column: usize) -> Cell<'_> {
        match self.get_ref(column) {
            Ok(ValueRef::Null) => Cell::Null,
            Ok(ValueRef::Integer(number)) => Cell::Int(number),
            Ok(ValueRef::Text(bytes)) => Cell::Text(bytes),
            Ok(ValueRef::Real(_) | ValueRef::Blob(_)) | Err(_) => Cell::Other,
        }
    }

    fn width(&self) -> usize {
        self.as_ref().column_count()
    }
}

pub(super) fn explain(error: &rusqlite::Error, path: &Path) -> Error {
    let location = Location::File(path.into());
    let (cause, refused) = match error {
        rusqlite::Error::SqlInputError { error, msg, .. } => (Some(error), explain::unusable(&location, msg)),
        _ => (error.sqlite_error(), explain::unusable(&location, error)),
    };
    match cause.map(|cause| (cause.code, cause.extended_code)) {
        Some((ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked | ErrorCode::FileLockingProtocolFailed, _)) => {
            explain::busy(&location)
        }
        Some((ErrorCode::PermissionDenied | ErrorCode::ReadOnly | ErrorCode::CannotOpen, _)) => {
            refused.hint(allow_access(path))
        }
        Some((_, ffi::SQLITE_IOERR_FSYNC | ffi::SQLITE_IOERR_DIR_FSYNC)) => {
            refused.hint(format!("the disk failed to sync, so {UNKNOWN_OUTCOME}"))
        }
        Some((ErrorCode::SystemIoFailure, _)) => {
            refused.hint(format!("check that the disk has room, and {}", allow_access(path)))
        }
        Some((ErrorCode::DiskFull, _)) => refused.hint(NO_ROOM),
        Some((ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase, _)) => {
            refused.hint("it is damaged; put a backup in its place with `fairway db restore FILE --force`")
        }
        _ => refused.hint(CHECK),
    }
}
