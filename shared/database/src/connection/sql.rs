//! Runs one SQL text on either engine.

use fairway_model::Result;

use super::answers::{Answer, is_change};
use super::literals::{inlined, literal};
use super::{Engine, Row, Sqlite, Value, Visitor, encode, sqlite, text};
use crate::Connection;

/// How many rows one statement inserts, which keeps it under the limit on parameters.
pub const BATCH: usize = 256;

const KEYS_AT_ONCE: usize = 16_384;

/// How many of the statements under the lock are remembered.
const REMEMBERED: usize = 32;

/// For Postgres, the test for being one of a JSON list.
pub(super) const AMONG_KEYS: &str = "= ANY (ARRAY(SELECT json_array_elements_text(CAST($1 AS JSON))))";

/// The same keys must make the same statement, for a kept answer to be found.
pub(super) fn put_in_order(keys: &mut Vec<String>) {
    keys.sort_unstable();
    keys.dedup();
}

impl Connection {
    fn on_sqlite<T>(&mut self, run: impl FnOnce(&Sqlite) -> rusqlite::Result<T>) -> Result<T> {
        self.stay_connected()?;
        let (Some(Engine::Sqlite(engine)), Some(path)) = (&self.engine, self.location.file()) else {
            unreachable!("it was just connected to a file")
        };
        run(engine).map_err(|error| sqlite::explain(&error, path))
    }

    /// `foreseen` is the answer, if it was read ahead by key.
    fn on_postgres(&mut self, sql: &str, values: &[Value], foreseen: Option<Answer>, visit: Visitor<'_>) -> Result<()> {
        if let Some(draft) = self.draft.as_mut().filter(|_| is_change(sql)) {
            draft.hold(sql, values);
            return Ok(());
        }
        let statement = inlined(sql, values, literal)?;
        if is_change(sql) {
            self.foreseen.forget_affected(sql);
            return if self.has_lock { self.queue(statement) } else { self.exchange(&[statement], &mut |_, _| Ok(())) };
        }
        if self.has_lock && self.read_under_lock.len() < REMEMBERED {
            self.read_under_lock.push(statement.clone());
        }
        self.foreseen.forget_if_old();
        match foreseen.or_else(|| self.foreseen.answer(&statement)) {
            foreseen if self.draft.is_some() => self.answer_in_draft(statement, foreseen)?.visit(visit),
            Some(answer) => answer.visit(visit),
            None => self.exchange(&[statement], &mut |_, row| visit(row)),
        }
    }

    /// Statements without parameters.
    pub fn script(&mut self, sql: &str) -> Result<()> {
        if !self.is_sqlite() && sql.starts_with("NOTIFY ") {
            return self.execute(sql, &[]);
        }
        self.effort.0 += 1;
        if self.is_sqlite() {
            return self.on_sqlite(|engine| engine.script(sql));
        }
        if let Some(draft) = &mut self.draft {
            return Err(draft.give_up());
        }
        self.foreseen.forget_all();
        self.exchange(&[sql.into()], &mut |_, _| Ok(()))
    }

    /// Hands over each row as it arrives, so that a long result is never held whole.
    pub fn each(&mut self, sql: &str, values: &[Value], visit: Visitor<'_>) -> Result<()> {
        self.each_or(None, sql, values, visit)
    }

    fn each_or(&mut self, foreseen: Option<Answer>, sql: &str, values: &[Value], visit: Visitor<'_>) -> Result<()> {
        let mut rows_read = 0;
        let counting: Visitor<'_> = &mut |row| {
            rows_read += 1;
            visit(row)
        };
        let visited = match self.is_sqlite() {
            true => self.on_sqlite(|engine| engine.each(sql, values, counting)).flatten(),
            false => self.on_postgres(sql, values, foreseen, counting),
        };
        self.effort = (self.effort.0 + 1, self.effort.1 + rows_read);
        visited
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
        let mut keys: Vec<_> = keys.into_iter().map(|key| key.to_string()).collect();
        // One text for any number of keys, so that SQLite prepares the statement once.
        let sql = match (self.is_sqlite(), keys.as_slice()) {
            (true, [key]) => return self.each(&sql("= $1"), &[text(key)], visit),
            (true, _) => sql("IN (SELECT value FROM json_each($1))"),
            (false, _) => {
                put_in_order(&mut keys);
                self.foreseen.forget_if_old();
                sql(AMONG_KEYS)
            }
        };
        keys.chunks(KEYS_AT_ONCE).try_for_each(|batch| {
            let foreseen = self.foreseen.answer_by_key(&sql, batch);
            self.each_or(foreseen, &sql, &[encode(&batch).into()], visit)
        })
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
