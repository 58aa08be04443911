//! The queries that load subjects. Those that are given `among`, the test for a key, answer for each key apart.

use fairway_database::{Value, text};
use fairway_model::{Seq, Subject, Time};
use fairway_state::ENDED_SESSIONS_KEPT;

use crate::index::LIVE_EVERYWHERE;

/// Selects the subject and body of each fact that `wanted` selects the subject and number of.
fn bodies(wanted: &str) -> String {
    // Facts lie in the order of the log, so reading them in that order reads each page once.
    format!(
        "SELECT subject, (SELECT body FROM facts WHERE seq = wanted) \
         FROM ({wanted} ORDER BY wanted LIMIT {}) AS in_order ORDER BY wanted",
        i64::MAX
    )
}

pub(super) fn whole_histories(among: &str, at: Option<Time>) -> String {
    let by_then = at.map(|then| format!("AND at <= {}", then.millis())).unwrap_or_default();
    bodies(&format!("SELECT subject, seq + 0 AS wanted FROM facts WHERE subject {among} {by_then}"))
}

pub(super) fn whole_log(at: Option<Time>) -> String {
    let by_then = at.map(|then| format!("WHERE at + 0 <= {}", then.millis())).unwrap_or_default();
    format!("SELECT subject, body FROM facts {by_then} ORDER BY seq")
}

pub(super) fn facts_that_still_bear(among: &str) -> String {
    bodies(&format!(
        "SELECT s.subject, f.seq + 0 AS wanted FROM subjects s JOIN facts f ON f.subject = s.subject \
         AND f.seq >= s.replay_from WHERE s.subject {among} \
         UNION ALL SELECT source, CAST(target AS BIGINT) FROM links WHERE kind = 'fact' AND source {among}"
    ))
}

/// The number and time of the last fact that each session recorded.
pub(super) fn last_seen(among: &str, at: Option<Time>) -> String {
    format!(
        "SELECT s.subject, f.seq, f.at FROM subjects s JOIN facts f ON f.seq = (SELECT seq FROM facts \
         WHERE session = substr(s.subject, 9) AND at + 0 <= {} ORDER BY seq DESC LIMIT 1) \
         WHERE s.subject {among}",
        at.map_or(i64::MAX, Time::millis)
    )
}

/// Selects a child, its parent and its status.
pub(crate) fn open_children(among: &str) -> String {
    format!(
        "SELECT source, substr(target, 7), (SELECT status FROM subjects WHERE subject = source) \
         FROM links WHERE kind = 'holds' AND target {among}"
    )
}

/// Open children, and then, with nothing beside them, the sessions and tracks that refer to a subject.
pub(super) fn referring(among: &str, at: Option<Time>) -> String {
    // Which sessions had ended last at an earlier time is not known until they are read.
    let later = if at.is_some() { i64::from(i32::MAX) } else { ENDED_SESSIONS_KEPT as i64 - 1 };
    // A range, because Postgres would test every link against `IN (... LIMIT n)`.
    format!(
        "{} UNION ALL SELECT source, NULL, NULL FROM links WHERE kind = 'about' AND target {among} UNION ALL \
         SELECT source, NULL, NULL FROM subjects JOIN links ON target < subject || '!' AND target >= coalesce((\
         SELECT target FROM links WHERE target > subject || ' ' AND target < subject || '!' \
         ORDER BY target DESC LIMIT 1 OFFSET {later}), subject || ' ') WHERE subject {among}",
        open_children(among)
    )
}

pub(crate) fn children(among: &str) -> String {
    format!("SELECT source FROM links WHERE kind = 'parent' AND target {among}")
}

pub(crate) fn involving(among: &str) -> String {
    format!("SELECT source FROM links WHERE kind = 'involves' AND target {among}")
}

pub(super) fn statuses(among: &str) -> String {
    format!("SELECT subject, status FROM subjects WHERE subject {among}")
}

pub(crate) fn records(among: &str) -> String {
    format!("SELECT task FROM subjects WHERE subject {among}")
}

/// Whoever listens to everything, and the session that answers for each role. It hops from role to role.
pub(super) fn present_everywhere() -> String {
    format!(
        "WITH RECURSIVE newest(answers) AS (SELECT max(target) FROM links WHERE target < 'A' UNION ALL \
         SELECT (SELECT max(target) FROM links WHERE target < substr(answers, 1, length(answers) - 19)) \
         FROM newest WHERE answers > '@') \
         SELECT source FROM newest JOIN links ON target = answers AND kind = 'answers' \
         UNION ALL SELECT subject FROM subjects WHERE live > 0 AND live = {LIVE_EVERYWHERE}"
    )
}

pub(crate) fn facts_after(subject: Option<&Subject>, seq: Seq, limit: i64) -> (String, Vec<Value>) {
    let about = if subject.is_some() { "AND subject = $3" } else { "" };
    let values = [seq.into(), limit.into()].into_iter().chain(subject.map(text)).collect();
    (format!("SELECT body FROM facts WHERE seq > $1 {about} ORDER BY seq LIMIT $2"), values)
}
