//! Verifies a store, and derives the tables beside the log afresh from its facts.

use std::collections::{BTreeMap, BTreeSet};

use fairway_database::{Connected, Connection, Row, Value, text};
use fairway_model::{Error, Fact, Result, Subject};
use fairway_state::World;
use fairway_store::{Derived, Reader, Share};
use schemars::JsonSchema;
use serde::Serialize;

use crate::fact_rows::fact_row;
use crate::search_rows::{self, SearchAudit, SearchRows};

/// About how many facts are folded at a time.
const BATCH: i64 = 8192;

/// What is wrong with some data. All problems are counted, and the first few are kept.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Problems {
    pub count: usize,
    pub first: Vec<String>,
}

impl Problems {
    const KEPT: usize = 20;

    pub fn add(&mut self, problem: impl ToString) {
        self.count += 1;
        if self.first.len() < Self::KEPT {
            self.first.push(fairway_model::text::excerpt(&problem.to_string(), 400));
        }
    }

    /// One line for each that was kept, and one that counts the rest.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        let rest = self.count - self.first.len();
        self.first.iter().cloned().chain((rest > 0).then(|| format!("and {rest} more")))
    }

    /// Fails with `heading` above the list, unless there is none.
    pub fn refuse(&self, heading: &str) -> Result<()> {
        match self.count {
            0 => Ok(()),
            _ => Err(Error::refused(format!("{heading}:\n  {}", fairway_model::text::joined(self.lines(), "\n  ")))),
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Audit {
    pub ok: bool,
    pub facts: i64,
    /// Faults in the file or the log, which only a backup can mend.
    pub damage: Problems,
    /// Derived rows that disagree with the facts. A rebuild mends them.
    pub mismatches: Problems,
    pub rebuilt: bool,
}

/// Reads the whole store as it stands at one instant. Writers carry on meanwhile.
pub fn check(reader: &mut Reader) -> Result<Audit> {
    reader.connection().be_patient();
    reader.consistently(|reader| audit(reader.connection(), false))
}

pub(crate) fn rebuild(reader: &mut Reader) -> Result<Audit> {
    let found = check(reader)?;
    if found.ok || found.damage.count > 0 {
        return Ok(found);
    }
    reader.connection().writing(|connection| audit(connection, true))
}

/// What the engine finds wrong with its own file. Postgres looks after that itself.
pub(crate) fn file_damage(connection: &mut Connection) -> Problems {
    file_faults(connection).0
}

/// The damage, and apart from it what is wrong only within the search index, which can be remade.
fn file_faults(connection: &mut Connection) -> (Problems, Problems) {
    let (mut damage, mut in_search) = <(Problems, Problems)>::default();
    if connection.is_sqlite() {
        let checked = connection.each("PRAGMA integrity_check", &[], &mut |row| {
            row.text(0)?.lines().filter(|line| *line != "ok").for_each(|line| {
                if line.to_lowercase().contains("fts5") { in_search.add(line) } else { damage.add(line) }
            });
            Ok(())
        });
        checked.unwrap_or_else(|error| damage.add(error.message));
    }
    (damage, in_search)
}

fn audit(connection: &mut Connection, mend: bool) -> Result<Audit> {
    let (damage, in_search) = file_faults(connection);
    if damage.count > 0 {
        return Ok(Audit { damage, ..Audit::default() });
    }
    if mend && in_search.count > 0 {
        connection.script("INSERT INTO search (search) VALUES ('rebuild')")?;
    }
    let mut audit = derive(connection, mend)?;
    in_search.first.iter().for_each(|fault| audit.mismatches.add(fault));
    connection.each("SELECT token_hash, body FROM shares", &[], &mut |row| {
        if let Err(error) = serde_json::from_slice::<Share>(row.bytes(1).unwrap_or_default()) {
            audit.damage.add(format_args!("share link {:.12} is unreadable: {error}", row.text(0)?));
        }
        Ok(())
    })?;
    let last_requested = connection.number("SELECT max(seq) FROM requests", &[])?;
    if let Some(seq) = last_requested.filter(|&seq| seq > audit.facts) {
        audit.damage.add(format_args!("a request recorded fact {seq}, and the log holds only {}", audit.facts));
    }
    Ok(Audit { ok: audit.damage.count == 0 && (mend || audit.mismatches.count == 0), rebuilt: mend, ..audit })
}

/// Folds the whole log, a range of subjects at a time, and compares the result with the derived tables.
pub(crate) fn derive(connection: &mut Connection, mend: bool) -> Result<Audit> {
    let mut audit = Audit::default();
    let gaps = "SELECT before + 1, seq - 1 FROM (SELECT seq, coalesce(lag(seq) OVER (ORDER BY seq), 0) AS before \
                FROM facts) AS pairs WHERE seq <> before + 1";
    connection.each(gaps, &[], &mut |row| {
        let (from, to) = (row.int(0)?, row.int(1)?);
        audit.damage.add(format_args!("the log lacks the facts from {from} to {to}"));
        Ok(())
    })?;
    let (mut after, mut search) = (Some(String::new()), SearchAudit::new(mend));
    while let Some(start) = after {
        let sql = format!("SELECT subject FROM facts WHERE subject > $1 ORDER BY subject LIMIT 1 OFFSET {BATCH}");
        after = connection.rows(&sql, &[text(&start)], |row| Ok(row.text(0)?.to_owned()))?.pop();
        let range = [text(start), after.as_ref().map_or_else(|| text(char::MAX), text)];
        let (derived, words) = fold(connection, &range, &mut audit)?;
        search.compare(connection, words)?.iter().for_each(|wrong| audit.mismatches.add(wrong));
        let stored = stored(connection, &range)?;
        let subjects: BTreeSet<_> = derived.keys().chain(stored.keys()).collect();
        let wrong: Vec<_> = subjects.into_iter().filter(|&key| derived.get(key) != stored.get(key)).collect();
        wrong.iter().for_each(|key| audit.mismatches.add(format_args!("the rows for {key} disagree with its facts")));
        if mend {
            let surplus = || wrong.iter().filter(|&&key| stored.contains_key(key));
            connection.delete("subjects", "subject", surplus())?;
            connection.delete("links", "source", surplus())?;
            let right = || wrong.iter().filter_map(|&key| derived.get(key));
            connection.insert("subjects", right().map(|rows| rows.subject.clone()))?;
            connection.insert("links", right().flat_map(|rows| rows.links.clone()))?;
        }
    }
    search.finish(connection)?.iter().for_each(|wrong| audit.mismatches.add(wrong));
    Ok(audit)
}

/// One subject's rows in the derived tables.
#[derive(Default, PartialEq)]
struct Rows {
    subject: Vec<Value>,
    links: BTreeSet<[Value; 3]>,
}

fn fold(
    connection: &mut Connection,
    range: &[Value],
    audit: &mut Audit,
) -> Result<(BTreeMap<String, Rows>, SearchRows)> {
    let (mut world, mut subjects) = (World::default(), BTreeSet::new());
    let sql = "SELECT * FROM facts WHERE subject > $1 AND subject <= $2 ORDER BY subject, seq";
    connection.each(sql, range, &mut |row| {
        audit.facts += 1;
        // A body that is no text is damage to report, like one that is no JSON.
        let read = str::from_utf8(row.bytes(4).unwrap_or_default()).map_err(serde::de::Error::custom);
        let read = read.and_then(fairway_database::parse_fact);
        read.as_ref().err().map_or(Ok(()), fairway_database::refuse_unknown_word)?;
        match stored_fact(row, read) {
            Err(cause) => audit.damage.add(format_args!("fact {} {cause}", row.int(0)?)),
            Ok(fact) => {
                let (seq, subject) = (fact.seq, fact.subject.clone());
                world.apply(fact);
                if let Some(id) = subject.task_id().filter(|id| world.tasks.get(id).is_none_or(|task| task.id() != *id))
                {
                    audit.damage.add(format_args!("fact {seq} is about {id}, which no earlier fact defines"));
                }
                subjects.insert(subject);
            }
        }
        Ok(())
    })?;
    let rows = |subject: &Subject| {
        let derived = Derived::of(&world, subject)?;
        let rows = Rows { subject: derived.row(&world, subject).into(), links: derived.link_rows(subject).collect() };
        Some((subject.to_string(), rows))
    };
    Ok((subjects.iter().filter_map(rows).collect(), search_rows::rows_of(&world, &subjects)))
}

fn stored_fact(row: &dyn Row, read: serde_json::Result<Fact>) -> Result<Fact, String> {
    let fact = read.map_err(|error| format!("is unreadable: {error}"))?;
    let indexed = fact_row(&fact, String::new());
    let agrees = (0..4).all(|column| row.value(column).as_ref() == Ok(&indexed[column]));
    agrees.then_some(fact).ok_or_else(|| "disagrees with the columns that index it".into())
}

fn stored(connection: &mut Connection, range: &[Value]) -> Result<BTreeMap<String, Rows>> {
    let mut stored = BTreeMap::<_, Rows>::new();
    connection.each("SELECT * FROM subjects WHERE subject > $1 AND subject <= $2", range, &mut |row| {
        stored.entry(row.text(0)?.into()).or_default().subject = row.values().unwrap_or_default();
        Ok(())
    })?;
    connection.each("SELECT * FROM links WHERE source > $1 AND source <= $2", range, &mut |row| {
        stored
            .entry(row.text(0)?.into())
            .or_default()
            .links
            .insert([0, 1, 2].map(|column| row.value(column).unwrap_or(Value::Text(None))));
        Ok(())
    })?;
    Ok(stored)
}
