//! Runs one SQL text on either engine.

use fairway_model::Result;

use super::postgres::{self, is_fatal};
use super::{Engine, Postgres, Row, Sqlite, Value, Visitor, encode, sqlite, text};
use crate::Connection;

/// How many rows one statement inserts, which keeps it under the limit on parameters.
pub const BATCH: usize = 256;

const KEYS_AT_ONCE: usize = 16_384;

impl Connection {
    /// Gives `input` to the call for whichever engine this is.
    fn run<I, T>(
        &mut self,
        input: I,
        on_sqlite: impl FnOnce(&Sqlite, I) -> rusqlite::Result<T>,
        on_postgres: impl FnOnce(&mut Postgres, I) -> sqlx::Result<T>,
    ) -> Result<T> {
        self.stay_connected()?;
        self.effort.0 += 1;
        match self.engine.as_mut().expect("just connected") {
            Engine::Sqlite(engine) => on_sqlite(engine, input)
                .map_err(|error| sqlite::explain(&error, self.location.file().expect("SQLite has a file"))),
            Engine::Postgres(engine) => on_postgres(engine, input).map_err(|error| {
                self.engine.take_if(|_| is_fatal(&error));
                postgres::explain(&error, &self.location)
            }),
        }
    }

    /// Statements without parameters.
    pub fn script(&mut self, sql: &str) -> Result<()> {
        self.script_row(sql).map(drop)
    }

    /// Like [`Self::script`]. Postgres answers with the last row that it selects.
    pub(super) fn script_row(&mut self, sql: &str) -> Result<Option<sqlx::postgres::PgRow>> {
        let limit = self.answer_wait();
        self.run(sql, |engine, sql| engine.script(sql).map(|()| None), |engine, sql| engine.script(sql, limit))
    }

    /// Hands over each row as it arrives, so that a long result is never held whole.
    pub fn each(&mut self, sql: &str, values: &[Value], visit: Visitor<'_>) -> Result<()> {
        let (limit, mut rows_read) = (self.answer_wait(), 0);
        let counting: Visitor<'_> = &mut |row| {
            rows_read += 1;
            visit(row)
        };
        let visited = self.run(
            counting,
            |engine, visit| engine.each(sql, values, visit),
            |engine, visit| engine.each(sql, values, limit, visit),
        );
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
        Ok(self.rows(sql, values, |row| row.optional_int(0))?.pop().flatten())
    }

    /// Runs a statement over `keys` in batches. `sql` is given the test for being one of them, such as `IN (...)`.
    pub fn each_of(
        &mut self,
        sql: impl FnOnce(&str) -> String,
        keys: impl IntoIterator<Item: ToString>,
        visit: Visitor<'_>,
    ) -> Result<()> {
        let keys: Vec<_> = keys.into_iter().map(|key| key.to_string()).collect();
        // One text for any number of keys, so that the statement is prepared once.
        let sql = match (self.is_sqlite(), keys.as_slice()) {
            (true, [key]) => return self.each(&sql("= $1"), &[text(key)], visit),
            (true, _) => sql("IN (SELECT value FROM json_each($1))"),
            (false, _) => sql("= ANY (ARRAY(SELECT json_array_elements_text(CAST($1 AS JSON))))"),
        };
        keys.chunks(KEYS_AT_ONCE).try_for_each(|batch| self.each(&sql, &[encode(&batch).into()], visit))
    }

    pub fn delete(&mut self, table: &str, column: &str, keys: impl IntoIterator<Item: ToString>) -> Result<()> {
        self.each_of(|among| format!("DELETE FROM {table} WHERE {column} {among}"), keys, &mut |_| Ok(()))
    }

    pub fn insert<R: IntoIterator<Item = Value> + AsRef<[Value]>>(
        &mut self,
        table: &str,
        rows: impl IntoIterator<Item = R>,
    ) -> Result<()> {
        self.upsert(table, "", rows)
    }

    /// Inserts in batches, with `on_conflict` as each statement's last clause.
    pub fn upsert<R: IntoIterator<Item = Value> + AsRef<[Value]>>(
        &mut self,
        table: &str,
        on_conflict: &str,
        rows: impl IntoIterator<Item = R>,
    ) -> Result<()> {
        let mut rows = rows.into_iter().peekable();
        while let Some(width) = rows.peek().map(|row| row.as_ref().len()) {
            let values: Vec<_> = rows.by_ref().take(BATCH).flatten().collect();
            // Postgres saves round trips. SQLite has none, and repeats a short statement faster than it reads a long one.
            let at_once = if self.is_sqlite() { width } else { values.len() };
            let tuples = (0..at_once).step_by(width).map(|used| format!("({})", slots(used, width)));
            let tuples = fairway_model::text::joined(tuples, ",");
            self.execute(&format!("INSERT INTO {table} VALUES {tuples} {on_conflict}"), &values)?;
        }
        Ok(())
    }
}

/// `$3,$4,$5` for `slots(2, 3)`.
pub fn slots(used: usize, count: usize) -> String {
    fairway_model::text::joined((used + 1..=used + count).map(|slot| format!("${slot}")), ",")
}
