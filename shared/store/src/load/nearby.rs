//! Guesses what loading some subjects will ask, so that a distant server is asked once.
//!
//! Loading follows references one step at a time. Here the server follows the index's links instead. A wrong guess
//! costs time, and changes no result.

use fairway_database::Column::{Int, Text};
use fairway_database::{Ahead, ByKey, Value, encode};
use fairway_model::{Result, Subject};
use fairway_state::ENDED_SESSIONS_KEPT;

use super::statements;
use crate::{Heartbeat, Reader};

/// How many subjects' links are followed.
pub(crate) const MOST_NEARBY: usize = 48;

/// Selects the subjects of a JSON list.
pub(crate) const LISTED: &str = "SELECT json_array_elements_text(CAST($1 AS JSON))";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reach {
    /// What a decision reads: the subjects, a session's tasks, and the tasks above.
    Own,
    /// Also the sessions and tracks that refer to those.
    Referring,
    /// Also the parties that bear on every subject, which is all that a projection reads.
    Everyone,
}

/// The tables `walked`, of the subjects whose links were followed, and `nearby`, of all whose facts are read.
fn walk(seeds: &str, reach: Reach) -> String {
    let mut steps = "SELECT target FROM links WHERE source = walk.name \
                     AND (kind = 'parent' OR kind = 'about' AND walk.name NOT LIKE 'track:%')"
        .to_owned();
    let mut nearby = "SELECT name FROM walked UNION SELECT 'project'".to_owned();
    if reach >= Reach::Referring {
        steps += " UNION ALL SELECT source FROM links WHERE target = walk.name AND kind = 'about'";
        nearby += &format!(
            " UNION SELECT party FROM walked, LATERAL (\
             SELECT target FROM links WHERE source = name AND kind = 'involves' \
             UNION ALL (SELECT source FROM links WHERE target > name || ' ' AND target < name || '!' \
             ORDER BY target DESC LIMIT {ENDED_SESSIONS_KEPT}) \
             UNION ALL SELECT 'session:' || session FROM facts \
             WHERE subject = name AND name LIKE 'task:%' AND session IS NOT NULL) AS parties(party)"
        );
    }
    if reach == Reach::Everyone {
        nearby += &format!(" UNION ({})", statements::present_everywhere());
    }
    format!(
        "WITH RECURSIVE walk(name) AS (SELECT seed COLLATE \"C\" FROM ({seeds}) AS seeds(seed) \
         UNION SELECT step FROM walk, LATERAL ({steps}) AS steps(step)), \
         walked AS MATERIALIZED (SELECT name FROM walk LIMIT {MOST_NEARBY}), \
         nearby(name) AS MATERIALIZED ({nearby}), \
         tasks(name) AS MATERIALIZED (SELECT name FROM walked WHERE name LIKE 'task:%' \
         UNION SELECT target FROM walked, LATERAL (\
         SELECT target FROM links WHERE source = name AND kind = 'dependency' OFFSET 0) AS dependencies)"
    )
}

/// What lies near the subjects that `seeds` selects.
pub(crate) fn nearby(seeds: &str, values: &[Value], reach: Reach) -> Result<Ahead> {
    let (tasks, below) = ("SELECT name FROM tasks", "SELECT 'below:' || substr(name, 6) FROM tasks");
    let referred_to = format!("SELECT name FROM walked UNION ALL {below}");
    let queries = [
        ByKey {
            sql: &|among| statements::whole_histories(among, None),
            columns: &[Text, Text],
            keys: "SELECT name FROM walked WHERE name LIKE 'task:%'",
        },
        ByKey {
            sql: &statements::facts_that_still_bear,
            columns: &[Text, Text],
            keys: "SELECT name FROM nearby WHERE name NOT LIKE 'task:%'",
        },
        ByKey {
            sql: &|among| statements::last_seen(among, None),
            columns: &[Text, Int, Int],
            keys: "SELECT name FROM nearby WHERE name LIKE 'session:%'",
        },
        ByKey { sql: &statements::statuses, columns: &[Text, Text], keys: tasks },
        ByKey { sql: &statements::records, columns: &[Text], keys: tasks },
        ByKey { sql: &statements::open_children, columns: &[Text, Text, Text], keys: below },
        ByKey { sql: &statements::children, columns: &[Text], keys: "SELECT name FROM walked" },
        ByKey { sql: &|among| statements::referring(among, None), columns: &[Text, Text, Text], keys: &referred_to },
    ];
    let mut ahead = Ahead::default();
    ahead.ask_by_key(&walk(seeds, reach), values, if reach == Reach::Own { &queries[..6] } else { &queries })?;
    if reach == Reach::Everyone {
        ahead.ask(&statements::present_everywhere(), &[])?;
        crate::leases::ask_ahead::<Heartbeat>(&mut ahead)?;
    }
    Ok(ahead)
}

impl Reader {
    /// Says that these subjects, or their records or statuses, are about to be read.
    pub fn expect<'s>(&mut self, subjects: impl IntoIterator<Item = &'s Subject>) -> Result<()> {
        // In a transaction the subjects may come by the thousand, one at a time.
        if !self.connection.can_read_ahead() || self.connection.in_transaction {
            return Ok(());
        }
        let (tasks, others): (Vec<_>, Vec<_>) =
            subjects.into_iter().map(Subject::to_string).partition(|name| name.starts_with("task:"));
        let is_known = self.connection.has_read_ahead(&|among| statements::whole_histories(among, None), &tasks)
            && self.connection.has_read_ahead(&statements::facts_that_still_bear, &others);
        if is_known { Ok(()) } else { self.read_near([tasks, others].concat(), Reach::Own) }
    }

    /// Says that these subjects are about to be loaded for a projection.
    pub(super) fn expect_projecting(&mut self, subjects: &[Subject]) -> Result<()> {
        if !self.connection.can_read_ahead() {
            return Ok(());
        }
        let names: Vec<_> = subjects.iter().map(Subject::to_string).collect();
        let is_known = self.connection.has_read_ahead(&|among| statements::referring(among, None), &names);
        if is_known { Ok(()) } else { self.read_near(names, Reach::Everyone) }
    }

    /// What is worth reading in the round trip that commits a write.
    pub fn expected_after_a_write(&self) -> Result<Option<Ahead>> {
        let caller = self.caller.as_ref().filter(|_| self.writes_on && self.connection.brief);
        caller.map(|caller| nearby(LISTED, &[encode(&[caller]).into()], Reach::Own)).transpose()
    }

    fn read_near(&mut self, mut names: Vec<String>, reach: Reach) -> Result<()> {
        if names.len() >= MOST_NEARBY {
            return Ok(());
        }
        names.extend(self.caller.iter().map(Subject::to_string));
        self.connection.read_ahead(&nearby(LISTED, &[encode(&names).into()], reach)?)
    }
}
