//! Writes and verifies the full-text index. It has one row for each task and track.

use std::collections::{BTreeMap, HashSet};

use fairway_database::{BATCH, Connection, Row, Value, slots, text};
use fairway_model::text::words::indexed;
use fairway_model::{Result, Seq, Subject};
use fairway_state::World;

/// Postgres derives a further column.
const COLUMNS: &str = "rowid, subject, title, body";

/// By `rowid`, since SQLite starts a new segment whenever that goes down.
pub(crate) type SearchRows = BTreeMap<Seq, Vec<Value>>;

pub(crate) fn rows_of<'s>(world: &World, subjects: impl IntoIterator<Item = &'s Subject>) -> SearchRows {
    let row = |subject: &Subject| {
        let (seq, texts) = world.last_rewording(subject).zip(world.texts_of(subject))?;
        let (title, body) = (indexed([texts.id, texts.title]), indexed(texts.others.iter().map(|(_, text)| *text)));
        Some((seq, vec![seq.into(), text(subject), title.into(), body.into()]))
    };
    subjects.into_iter().filter_map(row).collect()
}

fn each_numbered(
    connection: &mut Connection,
    statement: &str,
    numbers: impl IntoIterator<Item = Seq>,
    visit: &mut dyn FnMut(&dyn Row) -> Result<()>,
) -> Result<()> {
    let numbers: Vec<Value> = numbers.into_iter().map(Value::from).collect();
    numbers.chunks(BATCH).try_for_each(|batch| {
        connection.each(&format!("{statement} FROM search WHERE rowid IN ({})", slots(0, batch.len())), batch, visit)
    })
}

pub(crate) fn replace(connection: &mut Connection, old: impl IntoIterator<Item = Seq>, new: SearchRows) -> Result<()> {
    each_numbered(connection, "DELETE", old, &mut |_| Ok(()))?;
    connection.insert(&format!("search ({COLUMNS})"), new.into_values())
}

/// The engine's own tables for the index are filled by that.
pub(crate) fn copy(from: &mut Connection, to: &mut Connection) -> Result<()> {
    let mut rows = SearchRows::new();
    from.each(&format!("SELECT {COLUMNS} FROM search ORDER BY rowid"), &[], &mut |row| {
        rows.insert(row.int(0)?, row.values()?);
        if rows.len() < BATCH { Ok(()) } else { replace(to, [], std::mem::take(&mut rows)) }
    })?;
    replace(to, [], rows)
}

/// Compares the index with the facts, a few subjects at a time. Each step says what it found wrong.
pub(crate) struct SearchAudit {
    mend: bool,
    expected: HashSet<Seq>,
}

impl SearchAudit {
    pub fn new(mend: bool) -> Self {
        Self { mend, expected: HashSet::new() }
    }

    pub fn compare(&mut self, connection: &mut Connection, mut rows: SearchRows) -> Result<Vec<String>> {
        let (numbers, mut differing): (Vec<_>, _) = (rows.keys().copied().collect(), Vec::new());
        self.expected.extend(&numbers);
        each_numbered(connection, &format!("SELECT {COLUMNS}"), numbers, &mut |row| {
            let seq = row.int(0)?;
            if rows.get(&seq) == row.values().ok().as_ref() {
                drop(rows.remove(&seq))
            } else {
                differing.push(seq)
            }
            Ok(())
        })?;
        let wrong = rows.keys().map(|seq| format!("the search index disagrees with fact {seq}")).collect();
        if self.mend { replace(connection, differing, rows).map(|()| wrong) } else { Ok(wrong) }
    }

    /// Once every subject has been compared.
    pub fn finish(self, connection: &mut Connection) -> Result<Vec<String>> {
        let mut surplus = connection.rows("SELECT rowid FROM search", &[], |row| row.int(0))?;
        surplus.retain(|seq| !self.expected.contains(seq));
        let wrong = surplus.iter().map(|seq| format!("the search index has a surplus row {seq}")).collect();
        if self.mend { replace(connection, surplus, SearchRows::new()).map(|()| wrong) } else { Ok(wrong) }
    }
}
