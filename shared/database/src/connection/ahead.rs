//! Asks Postgres in one round trip what would otherwise be asked in many.
//!
//! It is only a guess at what will be read. A statement that was not foreseen goes to the server as usual.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::{Duration, Instant};

use fairway_model::{Result, Seq, text::joined};

use super::answers::{Answer, FINGERPRINT, MOST_ROWS, Moment, is_affected};
use super::exchange::HEAD;
use super::literals::{inlined, literal};
use super::postgres::Rows;
use super::sql::{AMONG_KEYS, put_in_order};
use super::{Row, Value, encode};
use crate::Connection;

/// How long a short command may go by what it has read.
const KEPT_FOR: Duration = Duration::from_secs(5);

/// No query by key has more columns.
const WIDTH: usize = 3;

type Sender<'a> = &'a mut dyn FnMut(&mut Connection, &[String], Rows<'_>) -> Result<()>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Column {
    Int,
    Text,
}

/// A query of [`Connection::each_of`] whose rows for several keys are its rows for each of them.
pub struct ByKey<'a> {
    pub sql: &'a dyn Fn(&str) -> String,
    pub columns: &'static [Column],
    /// Selects the keys to read it for.
    pub keys: &'a str,
}

/// What to read.
#[derive(Default)]
pub struct Ahead {
    pub(super) statements: BTreeSet<String>,
    /// One statement for all the queries by key, so that their keys are found once.
    by_key: Option<String>,
    queries: Vec<(String, &'static [Column])>,
}

impl Ahead {
    pub fn ask(&mut self, sql: &str, values: &[Value]) -> Result<()> {
        inlined(sql, values, literal).map(|statement| _ = self.statements.insert(statement))
    }

    /// For [`Connection::each_of`].
    pub fn ask_of(&mut self, sql: impl FnOnce(&str) -> String, mut keys: Vec<String>) -> Result<()> {
        put_in_order(&mut keys);
        self.ask(&sql(AMONG_KEYS), &[encode(&keys).into()])
    }

    /// `with` is a `WITH` clause, whose tables the keys are selected from.
    pub fn ask_by_key(&mut self, with: &str, values: &[Value], queries: &[ByKey<'_>]) -> Result<()> {
        let part = |(place, query): (usize, &ByKey<'_>)| {
            let names = joined((0..query.columns.len()).map(|column| format!("c{column}")), ", ");
            let as_text =
                |column| if column < query.columns.len() { format!("c{column}::TEXT") } else { "NULL::TEXT".into() };
            // `OFFSET 0` has the query run for one key at a time, on its indexes.
            format!(
                "SELECT {place}::BIGINT, near_key, found.* FROM (SELECT DISTINCT * FROM ({}) AS listed) AS near_keys(near_key) \
                 LEFT JOIN LATERAL (SELECT {FINGERPRINT}, {} FROM ({}) AS answer({names}) OFFSET 0) AS found ON true",
                query.keys,
                joined((0..WIDTH).map(as_text), ", "),
                (query.sql)("= near_key")
            )
        };
        let parts = joined(queries.iter().enumerate().map(part), " UNION ALL ");
        self.by_key = Some(format!("{} {parts}", inlined(with, values, literal)?));
        self.queries = queries.iter().map(|query| ((query.sql)(AMONG_KEYS), query.columns)).collect();
        Ok(())
    }
}

/// What was read ahead.
#[derive(Default)]
pub(super) struct Foreseen {
    statements: HashMap<String, Answer>,
    by_key: HashMap<String, HashMap<String, Answer>>,
    /// The statements for queries by key that gave these.
    asked: HashSet<String>,
    /// In a transaction, where it stays true.
    pub head: Option<Seq>,
    since: Option<Instant>,
}

impl Foreseen {
    pub fn answer(&self, statement: &str) -> Option<Answer> {
        self.statements.get(statement).cloned()
    }

    pub fn answer_by_key(&self, sql: &str, keys: &[String]) -> Option<Answer> {
        let answers = self.by_key.get(sql)?;
        let whole = keys.iter().try_fold(Answer::default(), |all, key| Some(all.joined(answers.get(key)?)))?;
        Some(Answer { parts: Some((sql.into(), keys.into())), ..whole })
    }

    /// When `answer` was last seen to be true.
    pub fn last_confirmed(&self, answer: &Answer) -> Vec<Moment> {
        let latest = answer.parts.as_ref().and_then(|(sql, keys)| self.answer_by_key(sql, keys));
        latest.filter(|latest| latest.fingerprint == answer.fingerprint).map_or(answer.moments.clone(), |it| it.moments)
    }

    pub fn forget_affected(&mut self, change: &str) {
        self.statements.retain(|statement, _| !is_affected(statement, change));
        self.by_key.retain(|sql, _| !is_affected(sql, change));
        self.head.take_if(|_| is_affected(HEAD, change));
    }

    pub fn forget_all(&mut self) {
        *self = Self::default();
    }

    pub fn forget_if_old(&mut self) {
        if self.since.is_some_and(|since| since.elapsed() > KEPT_FOR) {
            self.forget_all();
        }
    }
}

impl Connection {
    /// Whether what is read ahead now would be kept.
    pub fn can_read_ahead(&self) -> bool {
        match &self.draft {
            Some(draft) => draft.reads_ahead(),
            None => !self.is_sqlite() && (self.brief || self.in_transaction),
        }
    }

    /// For after a wait, in which others may have written.
    pub fn forget_read_ahead(&mut self) {
        self.foreseen.forget_all();
    }

    pub fn has_read_ahead(&mut self, sql: &dyn Fn(&str) -> String, keys: &[String]) -> bool {
        self.foreseen.forget_if_old();
        self.foreseen.by_key.get(&sql(AMONG_KEYS)).is_some_and(|known| keys.iter().all(|key| known.contains_key(key)))
    }

    pub fn read_ahead(&mut self, ahead: &Ahead) -> Result<()> {
        self.foreseen.forget_if_old();
        if ahead.by_key.as_ref().is_some_and(|statement| self.foreseen.asked.contains(statement)) {
            return Ok(());
        }
        self.read_ahead_through(ahead, &mut Self::exchange)
    }

    /// `send` makes the round trip.
    pub(super) fn read_ahead_through(&mut self, ahead: &Ahead, send: Sender<'_>) -> Result<()> {
        let asked = ahead.statements.iter().map(|statement| Answer::asking(statement));
        let statements: Vec<_> = asked.chain(ahead.by_key.clone()).collect();
        let mut answers = vec![Answer::default(); ahead.statements.len()];
        let mut by_key = vec![HashMap::<String, Answer>::new(); ahead.queries.len()];
        let moment = self.read_at_one_moment(statements, send, &mut |place, row| {
            if let Some(answer) = answers.get_mut(place) {
                return answer.take_row(row);
            }
            let query = row.int(0)? as usize;
            let answer = by_key[query].entry(row.text(1)?.into()).or_default();
            let Some(fingerprint) = row.optional_int(2)? else { return Ok(()) };
            let values = (3..).zip(ahead.queries[query].1).map(|(place, &column)| typed(row, place, column));
            values.collect::<Result<_>>().map(|values| answer.push(fingerprint, values))
        })?;
        answers
            .iter_mut()
            .chain(by_key.iter_mut().flat_map(HashMap::values_mut))
            .for_each(|it| it.moments.push(moment));
        self.foreseen.asked.extend(ahead.by_key.clone());
        self.foreseen.head = self.in_transaction.then_some(moment.head);
        self.foreseen.since.get_or_insert_with(Instant::now);
        let answered = ahead.statements.iter().cloned().zip(answers);
        self.foreseen.statements.extend(answered.filter(|(_, answer)| answer.rows.len() <= MOST_ROWS));
        for ((sql, _), answers) in ahead.queries.iter().zip(by_key) {
            self.foreseen.by_key.entry(sql.clone()).or_default().extend(answers);
        }
        Ok(())
    }

    pub(super) fn read_at_one_moment(
        &mut self,
        mut statements: Vec<String>,
        send: Sender<'_>,
        visit: Rows<'_>,
    ) -> Result<Moment> {
        let (last, mut head) = (statements.len(), 0);
        statements.push(format!("SELECT {HEAD}"));
        send(self, &statements, &mut |place, row| {
            if place < last { visit(place, row) } else { row.int(0).map(|seq| head = seq) }
        })?;
        self.head_seen = head;
        Ok(Moment { round_trip: self.round_trips, head })
    }

    /// The end of the log when it was last read ahead or drafted on. No kept answer holds a later fact.
    pub fn head_seen(&self) -> Seq {
        self.head_seen
    }

    /// Adds what the last write under the lock read of `table`, which the next is likely to read again.
    pub fn ask_as_before(&self, table: &str, ahead: &mut Ahead) {
        let from = format!("FROM {table} ");
        ahead.statements.extend(self.read_under_lock.iter().filter(|statement| statement.contains(&from)).cloned());
    }
}

fn typed(row: &dyn Row, place: usize, column: Column) -> Result<Value> {
    let number = row.optional_text(place)?.filter(|_| column == Column::Int).and_then(|digits| digits.parse().ok());
    number.map_or_else(|| row.value(place), |number| Ok(Value::Int(number)))
}
