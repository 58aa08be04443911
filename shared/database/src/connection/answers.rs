//! Rows that were read from Postgres and are kept, with the means to ask whether they are still the answer.

use std::sync::Arc;

use fairway_model::{Result, Seq};

use super::{Cell, Row, Value, Visitor};

/// Of a row of the table `answer`. The server computes it both when the row is read and when it is checked.
pub(super) const FINGERPRINT: &str = "hashtextextended(CAST(answer AS TEXT), 0)";

/// A longer answer is not kept, so that memory stays bounded.
pub(super) const MOST_ROWS: usize = 5000;

/// One state of the database, as one round trip saw it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Moment {
    pub round_trip: u64,
    pub head: Seq,
}

#[derive(Clone, Default)]
pub(super) struct Answer {
    pub rows: Vec<Arc<Vec<Value>>>,
    /// The sum of the rows' fingerprints.
    pub fingerprint: i128,
    /// When its parts were read. With none, it is of no part yet.
    pub moments: Vec<Moment>,
    /// The query and the keys, if it was put together from what was read ahead by key.
    pub parts: Option<(String, Vec<String>)>,
}

impl Answer {
    /// `statement`, with each row's fingerprint before its columns.
    pub fn asking(statement: &str) -> String {
        format!("SELECT {FINGERPRINT}, answer.* FROM ({statement}) AS answer LIMIT {}", MOST_ROWS + 1)
    }

    /// Takes a row of [`Self::asking`].
    pub fn take_row(&mut self, row: &dyn Row) -> Result<()> {
        let values = (1..row.width()).map(|column| row.value(column)).collect::<Result<_>>()?;
        row.int(0).map(|fingerprint| self.push(fingerprint, values))
    }

    pub fn push(&mut self, fingerprint: i64, row: Vec<Value>) {
        self.fingerprint += i128::from(fingerprint);
        self.rows.push(row.into());
    }

    pub fn joined(mut self, other: &Self) -> Self {
        self.rows.extend_from_slice(&other.rows);
        self.moments.extend(&other.moments);
        Self { fingerprint: self.fingerprint + other.fingerprint, ..self }
    }

    /// The condition that `statement` has these rows and no others, so it also sees a row that is new.
    pub fn still_answers(&self, statement: &str) -> String {
        format!("(SELECT coalesce(sum({FINGERPRINT}), 0) FROM ({statement}) AS answer) = {}", self.fingerprint)
    }

    pub fn visit(&self, visit: Visitor<'_>) -> Result<()> {
        self.rows.iter().try_for_each(|row| visit(&**row))
    }
}

impl Row for Vec<Value> {
    fn cell(&self, column: usize) -> Cell<'_> {
        match self.get(column) {
            Some(Value::Int(number)) => Cell::Int(*number),
            Some(Value::Text(Some(text))) => Cell::Text(text.as_bytes()),
            Some(Value::Text(None)) => Cell::Null,
            None => Cell::Other,
        }
    }

    fn width(&self) -> usize {
        self.len()
    }
}

/// Whether `statement` may read the table that `change` writes to.
pub(super) fn is_affected(statement: &str, change: &str) -> bool {
    let mut words =
        change.split_whitespace().filter(|word| !["INSERT", "INTO", "DELETE", "FROM", "UPDATE"].contains(word));
    !change.starts_with("NOTIFY") && words.next().is_none_or(|table| statement.contains(table))
}

/// Whether the statement writes, and has no rows to give.
pub(super) fn is_change(sql: &str) -> bool {
    ["INSERT ", "DELETE ", "UPDATE ", "NOTIFY "].iter().any(|verb| sql.starts_with(verb))
}
