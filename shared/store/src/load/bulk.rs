//! When most of a store is wanted, reading all of it is faster than looking each part up.

use fairway_database::Visitor;
use fairway_model::{Result, Subject, Time};
use fairway_state::WORTH_THREADS;
use foldhash::HashSet;

use super::statements;
use crate::Reader;

impl Reader {
    /// Whether `count` subjects are half of all, or more. A server would have to send the unwanted half too.
    pub(super) fn is_most_of_the_store(&mut self, count: usize) -> Result<bool> {
        if count < WORTH_THREADS || !self.connection.is_sqlite() {
            return Ok(false);
        }
        let twice = i64::try_from(2 * count).unwrap_or(i64::MAX);
        let beyond = self.connection.rows("SELECT 1 FROM subjects LIMIT 1 OFFSET $1", &[twice.into()], |_| Ok(()))?;
        Ok(beyond.is_empty())
    }

    /// Visits the same rows as [`statements::whole_histories`].
    pub(super) fn scan_histories(&mut self, wanted: &[&Subject], at: Option<Time>, visit: Visitor<'_>) -> Result<()> {
        let wanted: HashSet<_> = wanted.iter().map(|subject| subject.to_string().into_bytes()).collect();
        self.connection.each(&statements::whole_log(at), &[], &mut |row| {
            if wanted.contains(row.bytes(0)?) { visit(row) } else { Ok(()) }
        })
    }

    /// The only keys for which [`statements::referring`] can find anything.
    pub(super) fn referred_to(&mut self) -> Result<HashSet<String>> {
        let sql = "SELECT target FROM links WHERE kind IN ('holds', 'about', 'left')";
        let keys = self.connection.rows(sql, &[], |row| Ok(row.text(0)?.split(' ').take(1).collect()))?;
        Ok(keys.into_iter().collect())
    }
}
