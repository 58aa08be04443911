//! Runs one SQL text on either engine, and turns their errors into ours.

use std::path::Path;

use futures_util::TryStreamExt;
use sqlx::{AssertSqlSafe, Row as _};

use super::connection::{Connection, Engine, LOCK_WAIT, Location, network, wait};
use crate::{Error, Result};

/// Keeps a statement under both engines' limits on parameters.
const BATCH: usize = 256;

#[derive(Debug, Clone)]
pub(super) enum Value {
    Int(i64),
    Text(Option<String>),
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Int(number)
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(Some(text))
    }
}

pub(super) fn text(value: impl ToString) -> Value {
    Value::Text(Some(value.to_string()))
}

pub(super) trait Row {
    fn int(&self, column: usize) -> Option<i64>;
    /// Empty for NULL.
    fn text(&self, column: usize) -> &str;
}

macro_rules! row {
    ($row:ty) => {
        impl Row for $row {
            fn int(&self, column: usize) -> Option<i64> {
                self.try_get::<Option<i64>, _>(column).ok().flatten()
            }

            fn text(&self, column: usize) -> &str {
                self.try_get(column).unwrap_or_default()
            }
        }
    };
}
row!(sqlx::sqlite::SqliteRow);
row!(sqlx::postgres::PgRow);

macro_rules! on_either_engine {
    ($this:ident, |$connection:ident| $future:expr) => {{
        $this.effort.0 += 1;
        let result = match $this.engine.as_mut().expect("open until dropped") {
            Engine::Sqlite($connection) => wait($future),
            Engine::Postgres(boxed) => {
                let (_inside, $connection) = (network().enter(), &mut **boxed);
                wait($future)
            }
        };
        result.map_err(|error| explain(&error, &$this.location))
    }};
}

impl Connection {
    /// Statements without parameters.
    pub fn script(&mut self, sql: &str) -> Result<()> {
        on_either_engine!(self, |connection| async {
            sqlx::raw_sql(AssertSqlSafe(sql)).execute(connection).await.map(drop)
        })
    }

    /// Hands over each row as it arrives, so that a long result is never held whole.
    pub fn each(&mut self, sql: &str, values: &[Value], visit: &mut dyn FnMut(&dyn Row) -> Result<()>) -> Result<()> {
        let mut rows_read = 0;
        let visited = on_either_engine!(self, |connection| async {
            let query = values.iter().fold(sqlx::query(AssertSqlSafe(sql)), |query, value| match value {
                Value::Int(number) => query.bind(*number),
                Value::Text(text) => query.bind(text.as_deref()),
            });
            let mut rows = query.fetch(connection);
            while let Some(row) = rows.try_next().await? {
                rows_read += 1;
                if let Err(error) = visit(&row) {
                    return Ok(Err(error));
                }
            }
            Ok::<_, sqlx::Error>(Ok(()))
        });
        self.effort.1 += rows_read;
        visited?
    }

    pub fn execute(&mut self, sql: &str, values: &[Value]) -> Result<()> {
        self.each(sql, values, &mut |_| Ok(()))
    }

    pub fn rows<T>(&mut self, sql: &str, values: &[Value], read: impl Fn(&dyn Row) -> Result<T>) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        self.each(sql, values, &mut |row| read(row).map(|row| rows.push(row)))?;
        Ok(rows)
    }

    pub fn number(&mut self, sql: &str, values: &[Value]) -> Result<Option<i64>> {
        Ok(self.rows(sql, values, |row| Ok(row.int(0)))?.pop().flatten())
    }

    /// Runs `sql` over `keys` in batches, with each batch in the place of `{keys}`.
    pub fn each_of(
        &mut self,
        sql: &str,
        keys: impl IntoIterator<Item: ToString>,
        visit: &mut dyn FnMut(&dyn Row) -> Result<()>,
    ) -> Result<()> {
        let keys: Vec<_> = keys.into_iter().map(text).collect();
        keys.chunks(BATCH).try_for_each(|batch| self.each(&sql.replace("{keys}", &slots(0, batch.len())), batch, visit))
    }

    /// Runs `sql` over `rows` in batches, with each batch in the place of `{rows}`.
    pub fn insert<const N: usize>(&mut self, sql: &str, rows: impl IntoIterator<Item = [Value; N]>) -> Result<()> {
        let mut rows = rows.into_iter().peekable();
        while rows.peek().is_some() {
            let values: Vec<_> = rows.by_ref().take(BATCH).flatten().collect();
            let tuples: Vec<_> = (0..values.len() / N).map(|row| format!("({})", slots(row * N, N))).collect();
            self.execute(&sql.replace("{rows}", &tuples.join(",")), &values)?;
        }
        Ok(())
    }
}

/// `$3,$4,$5` for `slots(2, 3)`.
pub(super) fn slots(used: usize, count: usize) -> String {
    crate::text::joined((used + 1..=used + count).map(|slot| format!("${slot}")), ",")
}

pub(super) fn decode<'a, T: serde::Deserialize<'a>>(json: &'a str) -> Result<T> {
    serde_json::from_str(json)
        .map_err(|error| Error::refused(format!("the database holds an unreadable record: {error}")).hint(CHECK))
}

pub(super) fn encode(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("our types have only text keys")
}

const CHECK: &str = "run `fairway db check`, and restore a backup if it finds damage";

pub(super) fn allow_access(database: &Path) -> String {
    format!("allow this process to read and write {}", database.parent().unwrap_or(database).display())
}

pub(super) fn explain(error: &sqlx::Error, location: &Location) -> Error {
    let busy = || {
        Error::try_again(format!("{location} stayed locked for {}s", LOCK_WAIT.as_secs()))
            .hint("nothing was written; run the command again")
    };
    let unreachable = |cause: &dyn std::fmt::Display| {
        Error::try_again(format!("cannot reach {location}: {cause}"))
            .hint("check that the database is up, then try again")
    };
    let cause = match error {
        sqlx::Error::Database(cause) => cause,
        sqlx::Error::PoolTimedOut => return unreachable(&"it did not answer in time"),
        other => return unreachable(other),
    };
    let code = cause.code().unwrap_or_default();
    let refused = Error::refused(format!("cannot use {location}: {}", cause.message()));
    match location {
        // SQLite's primary result code is the low byte.
        Location::File(path) => match code.parse::<u32>().unwrap_or_default() & 0xff {
            5 | 6 | 15 => busy(),
            3 | 8 | 14 => refused.hint(allow_access(path)),
            10 | 13 => refused.hint("nothing was written; check that the disk has room and can be written"),
            _ => refused.hint(CHECK),
        },
        Location::Postgres(_) => match code.as_ref() {
            "55P03" | "40001" | "40P01" => busy(),
            code if ["08", "53", "57"].iter().any(|class| code.starts_with(class)) => unreachable(&cause.message()),
            _ => refused,
        },
    }
}
