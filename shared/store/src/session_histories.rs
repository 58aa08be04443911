//! Reads what sessions did in a period, at a cost that follows the period and not how long they have lived.

use std::collections::HashMap;

use fairway_model::{Party, Result, SessionId, Stamp, Subject, Time};
use fairway_state::SessionHistory;

use crate::Reader;

/// Enough to hold a session's last turn before the period, with its parks and its wakes.
const FACTS_BEFORE: usize = 32;

impl Reader {
    pub fn session_histories(&mut self, ids: &[&SessionId], since: Time) -> Result<HashMap<SessionId, SessionHistory>> {
        let (before, mut histories) = (self.seq_before_time(since)?, HashMap::<_, SessionHistory>::new());
        let subjects = || ids.iter().map(|&id| Subject::from(id));
        let from = |test: &str, count: usize| {
            format!(
                "subjects s JOIN facts f ON f.{test} AND f.seq >= coalesce((SELECT seq FROM facts e \
                 WHERE e.{test} AND e.seq <= {before} ORDER BY e.seq DESC LIMIT 1 OFFSET {}), 0)",
                count - 1
            )
        };
        let about = from("subject = s.subject", FACTS_BEFORE);
        let sql = |among: &str| format!("SELECT f.body FROM {about} WHERE s.subject {among}");
        self.connection.each_of(sql, subjects(), &mut |row| {
            let fact = row.fact(0)?;
            if let Subject::Party(Party::Session(id)) = &fact.subject {
                histories.entry(id.clone()).or_default().facts.push(fact);
            }
            Ok(())
        })?;
        let by = from("session = substr(s.subject, 9)", 1);
        let sql = |among: &str| format!("SELECT f.session, f.seq, f.at FROM {by} WHERE s.subject {among}");
        self.connection.each_of(sql, subjects(), &mut |row| {
            let sign = Stamp { seq: row.int(1)?, at: Time::from_millis(row.int(2)?) };
            histories.entry(row.parsed(0)?).or_default().signs.push(sign);
            Ok(())
        })?;
        for history in histories.values_mut() {
            history.facts.sort_by_key(|fact| fact.seq);
            history.signs.sort();
        }
        Ok(histories)
    }
}
