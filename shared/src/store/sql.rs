//! Runs one SQL text on either engine.

use futures_util::TryStreamExt;
use sqlx::{AssertSqlSafe, Row as _};

use super::connection::{Connection, Engine, network, wait, within};
use super::explain::{CHECK, explain, is_fatal};
use crate::{Error, Result};

/// Keeps a statement under both engines' limits on parameters.
pub(super) const BATCH: usize = 256;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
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
    fn bytes(&self, column: usize) -> &[u8];
    fn value(&self, column: usize) -> Value;
    fn values(&self) -> Vec<Value>;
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

            fn bytes(&self, column: usize) -> &[u8] {
                self.try_get_unchecked(column).unwrap_or_default()
            }

            fn value(&self, column: usize) -> Value {
                use sqlx::{Type, ValueRef};
                let is_int = |raw: <<$row as sqlx::Row>::Database as sqlx::Database>::ValueRef<'_>| {
                    <i64 as Type<<$row as sqlx::Row>::Database>>::compatible(&raw.type_info())
                };
                match self.try_get_raw(column).is_ok_and(is_int).then(|| self.int(column)).flatten() {
                    Some(number) => Value::Int(number),
                    None => Value::Text(self.try_get(column).ok().flatten()),
                }
            }

            fn values(&self) -> Vec<Value> {
                (0..self.len()).map(|column| self.value(column)).collect()
            }
        }
    };
}
row!(sqlx::sqlite::SqliteRow);
row!(sqlx::postgres::PgRow);

macro_rules! on_either_engine {
    ($this:ident, |$connection:ident| $future:expr) => {{
        $this.stay_connected()?;
        $this.effort.0 += 1;
        let result = match $this.engine.as_mut().expect("just connected") {
            Engine::Sqlite($connection) => wait($future),
            Engine::Postgres(boxed) => {
                let (_inside, $connection) = (network().enter(), &mut **boxed);
                wait($future)
            }
        };
        if !$this.is_sqlite() && result.as_ref().is_err_and(is_fatal) {
            $this.engine = None;
        }
        result.map_err(|error| explain(&error, &$this.location))
    }};
}

impl Connection {
    /// Statements without parameters.
    pub fn script(&mut self, sql: &str) -> Result<()> {
        self.script_number(sql).map(drop)
    }

    /// Like [`Self::script`], with the number that the last statement selects.
    pub fn script_number(&mut self, sql: &str) -> Result<Option<i64>> {
        let limit = self.answer_wait();
        on_either_engine!(self, |connection| async {
            let rows = within(limit, sqlx::raw_sql(AssertSqlSafe(sql)).fetch_all(connection)).await;
            rows.map(|rows| rows.last().and_then(|row| row.int(0)))
        })
    }

    /// Hands over each row as it arrives, so that a long result is never held whole.
    pub fn each(&mut self, sql: &str, values: &[Value], visit: &mut dyn FnMut(&dyn Row) -> Result<()>) -> Result<()> {
        let (limit, mut rows_read) = (self.answer_wait(), 0);
        let visited = on_either_engine!(self, |connection| async {
            let query = values.iter().fold(sqlx::query(AssertSqlSafe(sql)), |query, value| match value {
                Value::Int(number) => query.bind(*number),
                Value::Text(text) => query.bind(text.as_deref()),
            });
            let mut rows = query.fetch(connection);
            while let Some(row) = within(limit, rows.try_next()).await? {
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

    /// SQLite finds a numbered parameter by going through them all, which for a batch costs more than the rest.
    fn batch_slots(&self, used: usize, count: usize) -> String {
        if self.is_sqlite() { vec!["?"; count].join(",") } else { slots(used, count) }
    }

    /// Runs `sql` over `keys` in batches, with each batch in the place of `{keys}`.
    pub fn each_of(
        &mut self,
        sql: &str,
        keys: impl IntoIterator<Item: ToString>,
        visit: &mut dyn FnMut(&dyn Row) -> Result<()>,
    ) -> Result<()> {
        let keys: Vec<_> = keys.into_iter().map(text).collect();
        keys.chunks(BATCH)
            .try_for_each(|batch| self.each(&sql.replace("{keys}", &self.batch_slots(0, batch.len())), batch, visit))
    }

    /// Runs `sql` over `rows` in batches, with each batch in the place of `{rows}`.
    pub fn insert<R>(&mut self, sql: &str, rows: impl IntoIterator<Item = R>) -> Result<()>
    where
        R: IntoIterator<Item = Value> + AsRef<[Value]>,
    {
        let mut rows = rows.into_iter().peekable();
        while let Some(width) = rows.peek().map(|row| row.as_ref().len()) {
            let values: Vec<_> = rows.by_ref().take(BATCH).flatten().collect();
            let tuples: Vec<_> =
                (0..values.len()).step_by(width).map(|used| format!("({})", self.batch_slots(used, width))).collect();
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
