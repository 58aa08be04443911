//! Work on Postgres with no transaction open: reads are noted, and changes are held back.
//!
//! One round trip then takes the lock, runs every read again, and makes the changes only if each has the same answer.
//! So the outcome is the one that the work would have had under the lock.

use std::collections::BTreeMap;

use fairway_model::text::joined;
use fairway_model::{Error, Result, Seq, Span, Time};

use super::ahead::{Ahead, Foreseen};
use super::answers::{Answer, MOST_ROWS, is_affected};
use super::exchange::{CLOCK, HEAD, TAKE_LOCK, opening};
use super::literals::{inlined, quoted};
use super::numbering::TRUE_HEAD;
use super::postgres::Rows;
use super::{StandIn, Value};
use crate::explain::UNKNOWN_OUTCOME;
use crate::{CURRENT, Connection};

/// A decision may rest on the time, as a lease's does. One from a laptop whose lid was shut meanwhile is made again.
const DECISION_KEEPS: Span = Span::seconds(5);

#[derive(Default)]
pub(super) struct Draft {
    reads: BTreeMap<String, Answer>,
    changes: Changes,
    /// It began by reading what an earlier draft read, which is a better guess than any other.
    is_second_try: bool,
    /// Only what has been read already may be read.
    is_sealed: bool,
    /// Work may pass over an error, so these are kept here.
    failure: Option<Error>,
    needs_transaction: bool,
}

/// Statements that write, with their values.
#[derive(Default)]
pub struct Changes(Vec<(String, Vec<Value>)>);

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether these, drafted on `stand_in`, come out as `expected` when the log ends at `head`.
    pub fn resolve_to(&self, stand_in: StandIn, head: Seq, expected: &Self) -> bool {
        // Rows are sorted as text, so their order can depend on the numbers.
        let settled = |(sql, values): &(String, Vec<Value>)| {
            let mut values: Vec<_> = values.iter().map(|value| stand_in.resolved(value, head)).collect();
            values.sort();
            (sql.clone(), values)
        };
        self.0.iter().map(settled).eq(expected.0.iter().map(settled))
    }
}

impl Draft {
    pub fn reads_ahead(&self) -> bool {
        !self.is_second_try && !self.is_sealed
    }

    pub fn hold(&mut self, sql: &str, values: &[Value]) {
        self.changes.0.push((sql.into(), values.into()));
    }

    pub fn give_up(&mut self) -> Error {
        self.needs_transaction = true;
        Error::try_again("this needs a transaction")
    }

    /// The end of the log at the last moment that anything was read.
    pub fn head(&self) -> Option<Seq> {
        self.reads.values().flat_map(|answer| &answer.moments).max().map(|moment| moment.head)
    }

    fn is_of_one_moment(&self, foreseen: &Foreseen) -> bool {
        let mut moments = self.reads.values().flat_map(|answer| foreseen.last_confirmed(answer));
        moments.next().is_none_or(|first| moments.all(|moment| moment == first))
    }

    fn conditions(&self) -> impl Iterator<Item = String> {
        self.reads.iter().map(|(statement, answer)| answer.still_answers(statement))
    }
}

impl Connection {
    /// `earlier` is what the last try read.
    pub fn begin_draft(&mut self, earlier: Option<&Ahead>) -> Result<()> {
        earlier.map_or(Ok(()), |earlier| self.read_ahead(earlier))?;
        self.draft = Some(Draft { is_second_try: earlier.is_some(), ..Draft::default() });
        Ok(())
    }

    pub fn can_draft(&self) -> bool {
        !self.is_sqlite() && !self.in_transaction && !self.is_drafting()
    }

    pub fn is_drafting(&self) -> bool {
        self.draft.is_some()
    }

    fn draft(&mut self) -> &mut Draft {
        self.draft.as_mut().expect("a draft was begun")
    }

    /// From now on, the work can only be run again on the same answers.
    pub fn seal_draft(&mut self) {
        self.draft().is_sealed = true;
    }

    /// The changes since the last call. With none, the work cannot be done as a draft.
    pub fn take_changes(&mut self) -> Result<Option<Changes>> {
        let draft = self.draft();
        let changes = std::mem::take(&mut draft.changes);
        draft.failure.take().map_or(Ok((!draft.needs_transaction).then_some(changes)), Err)
    }

    /// Gives what was read, for another try.
    pub fn end_draft(&mut self) -> Ahead {
        if !self.brief {
            self.foreseen.forget_all();
        }
        let mut read = Ahead::default();
        read.statements.extend(self.draft.take().into_iter().flat_map(|draft| draft.reads.into_keys()));
        read
    }

    pub(super) fn answer_in_draft(&mut self, statement: String, foreseen: Option<Answer>) -> Result<Answer> {
        let draft = self.draft();
        if draft.needs_transaction || draft.changes.0.iter().any(|(change, _)| is_affected(&statement, change)) {
            return Err(draft.give_up());
        }
        let answer = match (draft.reads.get(&statement), foreseen) {
            (Some(answer), _) => return Ok(answer.clone()),
            (None, _) if draft.is_sealed => return Err(draft.give_up()),
            (None, Some(answer)) => answer,
            (None, None) => {
                let mut answer = Answer::default();
                let asked = vec![Answer::asking(&statement)];
                let read = self.read_at_one_moment(asked, &mut Self::exchange, &mut |_, row| answer.take_row(row));
                answer.moments.push(read.inspect_err(|error| self.draft().failure = Some(error.clone()))?);
                if answer.rows.len() > MOST_ROWS {
                    return Err(self.draft().give_up());
                }
                answer
            }
        };
        self.draft().reads.insert(statement, answer.clone());
        Ok(answer)
    }

    /// Whether there was a moment at which every read had its answer. Until then, even an error may be untrue.
    pub fn draft_is_consistent(&mut self) -> Result<bool> {
        if self.draft.as_ref().is_none_or(|draft| draft.is_of_one_moment(&self.foreseen)) {
            return Ok(true);
        }
        let check = format!("SELECT 1::BIGINT WHERE {}", joined(self.draft().conditions(), " AND "));
        let mut holds = false;
        self.exchange(&[check], &mut |_, _| {
            holds = true;
            Ok(())
        })?;
        if !holds {
            self.foreseen.forget_all();
        }
        Ok(holds)
    }

    /// Commits `changes` if every read still holds, and gives the end of the log after them. `then` is read in the
    /// same round trip.
    pub fn commit_draft(
        &mut self,
        changes: &Changes,
        stand_in: StandIn,
        decided_at: Time,
        then: Option<&Ahead>,
    ) -> Result<Option<Seq>> {
        self.foreseen.forget_all();
        let is_in_time = format!("{CLOCK} <= {}", (decided_at + DECISION_KEEPS).millis());
        let is_our_format = format!("(SELECT max(version) FROM fairway_schema) <= {CURRENT}");
        let holds = joined([is_in_time, is_our_format].into_iter().chain(self.draft().conditions()), " AND ");
        let change = |(sql, values): &(String, Vec<Value>)| inlined(sql, values, |value| stand_in.expression(value));
        let changes = changes.0.iter().map(change).collect::<Result<Vec<_>>>()?.join(";\n");
        // Each statement after the lock sees all that was committed before it. A lost race is no error, which the
        // server would log with the whole statement; it shows in the transaction having been given no id.
        let block = format!(
            "DECLARE {TRUE_HEAD} BIGINT; BEGIN PERFORM {TAKE_LOCK}; \
             IF {holds} THEN PERFORM txid_current(); {TRUE_HEAD} := {HEAD};\n{changes}; END IF; END"
        );
        let outcome = format!("SELECT {HEAD} WHERE txid_current_if_assigned() IS NOT NULL");
        self.stay_connected()?;
        self.send_commit(vec![format!("DO {}", quoted(&block)), outcome], then)
    }

    /// The second of `commit` gives the outcome.
    fn send_commit(&mut self, mut commit: Vec<String>, then: Option<&Ahead>) -> Result<Option<Seq>> {
        if then.is_some() {
            // The lock goes before the rows do, since a client that has frozen would keep the server sending. A `BEGIN`
            // any earlier would leave the transaction open after an error.
            commit.extend(["BEGIN", "COMMIT"].map(String::from));
            commit.extend(opening("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", &[]));
        }
        let opening = opening("SET TRANSACTION ISOLATION LEVEL READ COMMITTED", &[]);
        let (mut head, mut is_settled) = (None, false);
        let mut send = |this: &mut Self, reads: &[String], visit: Rows<'_>| {
            this.send(&opening, &[], &[&commit, reads].concat(), &mut |place, row| {
                if place == 1 {
                    return row.int(0).map(|seq| head = Some(seq));
                }
                is_settled = true;
                place.checked_sub(commit.len()).map_or(Ok(()), |place| visit(place, row))
            })
        };
        let sent = match then {
            Some(ahead) => self.read_ahead_through(ahead, &mut send),
            None => send(self, &[], &mut |_, _| Ok(())),
        };
        match sent {
            Err(error) if !is_settled => {
                Err(if self.engine.is_none() || head.is_some() { error.hint(UNKNOWN_OUTCOME) } else { error })
            }
            // A guess that could not be read takes nothing from the write.
            _ => Ok(head),
        }
    }
}
