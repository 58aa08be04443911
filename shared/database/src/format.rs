//! Which format a database has. One that is newer, or not ours, is refused.

use std::path::Path;

use fairway_model::{Error, ErrorKind, Result};

use crate::{Access, Ahead, CURRENT, Connection, Location, UPGRADE};

const VERSION: &str = "SELECT max(version) FROM fairway_schema";

const GO_TABLE: &str = "task_definitions";

pub fn tables(connection: &mut Connection) -> Result<Vec<String>> {
    let sql = match connection.is_sqlite() {
        true => "SELECT name FROM sqlite_schema WHERE type = 'table'",
        false => "SELECT CAST(relname AS TEXT) FROM pg_class WHERE relkind = 'r' AND pg_table_is_visible(oid)",
    };
    connection.rows(sql, &[], |row| Ok(row.text(0)?.into()))
}

pub fn is_go(path: &Path) -> bool {
    let tables = Connection::open(&Location::File(path.into()), Access::Archive).and_then(|mut file| tables(&mut file));
    tables.is_ok_and(|tables| tables.iter().any(|table| table == GO_TABLE))
}

/// Zero for a database that is yet to be set up.
pub fn version(connection: &mut Connection) -> Result<i64> {
    // Asking outright saves a query in the usual case, but an error would abort a Postgres transaction.
    match (!connection.in_transaction).then(|| connection.number(VERSION, &[])) {
        Some(Ok(version)) => return readable(version, &connection.location),
        Some(Err(error)) if error.kind == ErrorKind::TryAgain => return Err(error),
        _ => {}
    }
    let (tables, location) = (tables(connection)?, connection.location.clone());
    let has = |name: &str| tables.iter().any(|table| table == name);
    match location {
        _ if has("fairway_schema") => readable(connection.number(VERSION, &[])?, &location),
        Location::File(ref path) if has(GO_TABLE) => {
            let path = path.to_string_lossy();
            Err(Error::refused(format!("{location} is a database of the Go Fairway, and was left as it is"))
                .hint(format!("convert it with `fairway db adopt {}`", shlex::try_quote(&path).unwrap_or_default())))
        }
        Location::File(_) if !tables.is_empty() => {
            Err(Error::refused(format!("{location} belongs to another program, and was left as it is"))
                .hint("check --db, FAIRWAY_DB and db_path in the config"))
        }
        _ => Ok(0),
    }
}

fn readable(version: Option<i64>, location: &Location) -> Result<i64> {
    match version.unwrap_or(0).max(0) {
        newer if newer > CURRENT => {
            Err(Error::refused(format!("{location} has format {newer}, and this Fairway reads up to {CURRENT}"))
                .hint(UPGRADE))
        }
        version => Ok(version),
    }
}

pub fn not_current(location: &Location, version: i64) -> Error {
    match version {
        0 => Error::not_found(format!("{location} holds no Fairway store"))
            .hint("run `fairway init`, or `fairway db restore FILE` if it used to"),
        _ => Error::refused(format!("{location} has format {version}, and this Fairway needs {CURRENT}"))
            .hint("run `fairway init`, which backs it up and upgrades it"),
    }
}

pub fn require_current(connection: &mut Connection) -> Result<()> {
    match version(connection)? {
        CURRENT => Ok(()),
        version => Err(not_current(&connection.location, version)),
    }
}

/// Under the write lock: a newer Fairway may have upgraded the store since this process connected.
pub fn refuse_newer(connection: &mut Connection) -> Result<()> {
    readable(connection.number(VERSION, &[])?, &connection.location).map(drop)
}

/// For [`refuse_newer`].
pub fn expect_version(ahead: &mut Ahead) -> Result<()> {
    ahead.ask(VERSION, &[])
}
