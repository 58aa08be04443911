//! The facts that counting tokens needs, and that no fold keeps.

use fairway_database::text;
use fairway_model::{Event, Fact, Result, Seq, SessionId, Subject, Time};

use crate::Reader;

/// A session is counted every few minutes, so it records far fewer facts in between.
const MOST_FACTS: usize = 2000;

impl Reader {
    /// The facts after `seq` that a session recorded, or that are about it. Oldest first.
    pub fn facts_of_session(&mut self, id: &SessionId, seq: Seq) -> Result<Vec<Fact>> {
        let newest = |column: &str, slot: u8| {
            format!(
                "SELECT seq FROM (SELECT seq FROM facts WHERE {column} = ${slot} AND seq > $1 \
                 ORDER BY seq DESC LIMIT {MOST_FACTS}) AS by_{column}"
            )
        };
        let sql = format!(
            "SELECT (SELECT body FROM facts WHERE seq = wanted.seq) FROM ({} UNION {}) AS wanted ORDER BY wanted.seq",
            newest("session", 2),
            newest("subject", 3)
        );
        self.connection.rows(&sql, &[seq.into(), text(id), text(Subject::from(id))], |row| row.fact(0))
    }

    /// The usage in a period that belongs to no task.
    pub(crate) fn usage_of_no_task(&mut self, since: Time, until: Option<Time>) -> Result<Vec<Fact>> {
        // By the index of times, since the project's own facts grow with history.
        let sql = "SELECT body FROM facts WHERE at >= $1 AND at <= $2 AND subject || '' = 'project' \
                   AND body LIKE '%\"type\":\"usage\"%'";
        let period = [since.millis().into(), until.map_or(i64::MAX, Time::millis).into()];
        let mut facts: Vec<Fact> = self.connection.rows(sql, &period, |row| row.fact(0))?;
        facts.retain(|fact| matches!(fact.event, Event::Usage(_)));
        facts.sort_by_key(|fact| fact.seq);
        Ok(facts)
    }
}
