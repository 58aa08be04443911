//! A report's tables as a page shows them: in plain words, and with units. Exports keep the report's own names.

use fairway_rules::reports::{Cell, Table};

use crate::pages::badges::status_name;
use crate::pages::lists::{List, Lists};
use crate::pages::sentences::Folded;
use crate::pages::widgets::{Link, Page, words};

const MOST_LISTED: usize = 15;
/// Columns whose texts are Fairway's own names.
const NAMES: [&str; 5] = ["measure", "kind", "surface", "waiting_for", "source"];

pub enum Content {
    Figure(String),
    Text(Folded),
    Task(Link),
}

pub struct ShownTable {
    pub id: String,
    pub title: String,
    /// Each beside whether its column holds figures.
    pub headings: Vec<(String, bool)>,
    pub rows: List<Vec<Content>>,
    pub is_wide: bool,
}

fn title(table: &Table) -> String {
    match table.name {
        "times" => "How long things take".into(),
        "overhead" => "Reviews and messages".into(),
        "blocked" => "Time blocked".into(),
        "idle" => "Waiting to be picked up".into(),
        "loops" => "Work that went round in circles".into(),
        "overrides" => "Gates that were overridden".into(),
        "candidates" => "What could be automated".into(),
        "task" | "role" | "model" => format!("Usage by {}", table.name),
        _ => table.title(),
    }
}

fn in_words(name: &str) -> String {
    words(match name.trim_end_matches("_seconds") {
        "usefulness" => "share asking for changes",
        "changes_requested" => "asking for changes",
        "p90" => "90% within",
        "wakes" => "wake-ups",
        "uncounted" => "records without tokens",
        "unpriced" => "records without a price",
        "idle" => "not picked up",
        "cost" => "effort",
        "surface" => "could become",
        "lead_time" | "lead time" => "from added to done",
        "cycle time" => "from started to done",
        "news to wake" => "until a wake-up is sent",
        "wake to action" => "from wake-up to action",
        plain => plain,
    })
}

/// "1,374,000".
fn grouped(count: u64) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1000), count % 1000) }
}

impl ShownTable {
    pub fn of(p: &Page<'_>, lists: &Lists, table: &Table) -> Self {
        let content = |(cell, &column): (&Cell, &&str)| match cell {
            Cell::Text(text) => match text.parse() {
                Ok(id) if column == "task" || column == "name" && table.name == "task" => Content::Task(p.task_id(&id)),
                _ if column == "status" => Content::Text(p.folded(status_name(text))),
                _ if NAMES.contains(&column) => Content::Text(p.folded(in_words(text))),
                _ => Content::Text(p.folded(text)),
            },
            Cell::Count(count) => Content::Figure(grouped(*count)),
            Cell::Money(cost) => Content::Figure(p.money(*cost)),
            Cell::Empty => Content::Figure("–".into()),
            figure => Content::Figure(figure.to_string()),
        };
        let has_text = |place: usize| table.rows.iter().any(|row| matches!(row[place], Cell::Text(_)));
        let id = format!("table-{}", table.name);
        Self {
            title: title(table),
            headings: table
                .columns
                .iter()
                .enumerate()
                .map(|(place, name)| (in_words(name), !has_text(place)))
                .collect(),
            rows: lists
                .cut(&id, &table.rows, MOST_LISTED)
                .map(|row| row.iter().zip(&table.columns).map(content).collect()),
            is_wide: table.columns.len() > 6 || table.columns.contains(&"task"),
            id,
        }
    }
}
