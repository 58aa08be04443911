//! Asks the engine's own full-text index.

use fairway_database::{Value, slots, text};
use fairway_model::text::joined;
use fairway_model::text::words::{Search, Term};
use fairway_model::{Result, Status, Subject};

use crate::Reader;

/// A word that is there as typed counts twice.
fn for_sqlite(terms: &[Term]) -> (&'static str, &'static str, Vec<String>) {
    let either = |term: &Term| {
        let prefixes = term.prefixes.iter().map(|prefix| format!("\"{prefix}\"*"));
        format!("({})", joined([format!("\"{}\"", term.word)].into_iter().chain(prefixes), " OR "))
    };
    let all = joined(terms.iter().map(either), " AND ");
    let order = "rowid IN (SELECT rowid FROM search WHERE search MATCH $2) DESC, bm25(search, 0, 5, 1)";
    ("search MATCH $1", order, vec![all.clone(), format!("title: ({all})")])
}

fn for_postgres(terms: &[Term]) -> (&'static str, &'static str, Vec<String>) {
    let all = |weight: &str, between| {
        let either = |term: &Term| {
            let prefixes = term.prefixes.iter().map(|prefix| format!("'{prefix}':*{weight}"));
            format!("({})", joined([format!("'{}':{weight}", term.word)].into_iter().chain(prefixes), " | "))
        };
        joined(terms.iter().map(either), between)
    };
    let typed = joined(terms.iter().map(|term| format!("'{}'", term.word)), " | ");
    let order = "words @@ (SELECT to_tsquery('simple', $2)) DESC, \
                 ts_rank(words, (SELECT to_tsquery('simple', $3)), 1) + ts_rank(words, (SELECT to_tsquery('simple', $4)), 1) DESC";
    ("words @@ to_tsquery('simple', $1)", order, vec![all("", " & "), all("A", " & "), all("", " | "), typed])
}

impl Reader {
    /// The best `limit` tasks and tracks that have every term: matches in the title first, and among equals the newest.
    /// With `statuses`, only tasks that have one of them.
    pub fn search(&mut self, search: &Search, statuses: &[Status], limit: usize) -> Result<Vec<Subject>> {
        if search.terms().is_empty() {
            return Ok(Vec::new());
        }
        let engine = if self.connection.is_sqlite() { for_sqlite } else { for_postgres };
        let (matches, order, queries) = engine(search.terms());
        let of_status = match statuses.len() {
            0 => String::new(),
            count => format!(
                "AND (SELECT status FROM subjects s WHERE s.subject = search.subject) IN ({})",
                slots(queries.len(), count)
            ),
        };
        let values: Vec<Value> = queries.into_iter().map(Value::from).chain(statuses.iter().map(text)).collect();
        let limit = limit.min(i32::MAX as usize);
        let sql = format!(
            "SELECT subject FROM search WHERE {matches} {of_status} ORDER BY {order}, rowid DESC LIMIT {limit}"
        );
        self.subjects(&sql, &values)
    }
}
