//! What the lists of waits and of tasks have in common: search, order, pages and the choice of an export.

use std::cmp::Ordering;

use fairway_model::{Result, TaskId, text};

use crate::access::Visit;
use crate::export::Format;
use crate::query::Query;

const PAGE_ROWS: usize = 50;
const PARAMETERS: [&str; 4] = ["q", "sort", "page", "format"];
/// Parameters that leave no row out.
const LAYOUT: [&str; 3] = ["view", "sort", "page"];

/// A column that a list can be ordered by.
pub type Order<Row> = (&'static str, fn(&Row, &Row) -> Ordering);

/// A filter's menu. Its first option is no filter at all.
pub struct Select {
    pub name: &'static str,
    /// Each value, its label, and whether it is chosen.
    pub options: Vec<(String, String, bool)>,
}

/// Orders `T-9` before `T-10`.
pub fn natural(id: &TaskId) -> (&str, usize, &str) {
    let id = id.as_str();
    (id.trim_end_matches(|c: char| c.is_ascii_digit()), id.len(), id)
}

#[derive(Clone)]
pub struct Table {
    pub query: Query,
    pub format: Option<Format>,
    /// From 1.
    pub page: usize,
    /// Rows that match, on all pages.
    pub total: usize,
    /// Whether the list was read only as far as this page needs, so that `total` falls short.
    pub unfinished: bool,
    /// What the links to other pages end in.
    pub anchor: String,
    /// Of the search, in lower case.
    words: Vec<String>,
}

impl Table {
    /// A list that only has pages.
    pub fn paged(visit: &Visit) -> Result<Self> {
        Self::new(Query::parse(visit.uri.query(), ["page"])?)
    }

    /// One that can be searched, ordered and exported too.
    pub fn with_filters(visit: &Visit, filters: &[&'static str]) -> Result<Self> {
        Self::new(Query::parse(visit.uri.query(), filters.iter().copied().chain(PARAMETERS))?)
    }

    pub fn new(query: Query) -> Result<Self> {
        let format = query.choice("format", &[("csv", Format::Csv), ("json", Format::Json)])?;
        let page = query.number("page", 1_000_000)?.unwrap_or(1);
        let words = query.text("q").split_whitespace().map(str::to_lowercase).collect();
        Ok(Self { query, format, page, total: 0, unfinished: false, anchor: String::new(), words })
    }

    pub fn is_filtered(&self) -> bool {
        self.query.pairs().any(|(name, _)| !LAYOUT.contains(&name.as_str()))
    }

    /// What an export of `rows` holds: that word, and each filter with its value.
    pub fn contents<'t>(&'t self, rows: &'t str) -> impl Iterator<Item = &'t str> {
        let filters = self.query.pairs().filter(|(name, _)| name != "format" && !LAYOUT.contains(&name.as_str()));
        [rows].into_iter().chain(filters.flat_map(|(name, value)| [name.as_str(), value]))
    }

    pub fn is_search(&self) -> bool {
        !self.words.is_empty()
    }

    /// Whether every word of the search is in `text`, which must be what the viewer may see.
    pub fn finds(&self, text: impl FnOnce() -> String) -> bool {
        self.words.is_empty() || {
            let text = text().to_lowercase();
            self.words.iter().all(|word| text.contains(word))
        }
    }

    /// `sort=name` orders by that column, and `sort=-name` the other way. Ties keep their order.
    pub fn sort<Row>(&self, rows: &mut [&Row], orders: &[Order<Row>]) -> Result<()> {
        self.sort_by(rows, |row| row, orders)
    }

    /// For items that each hold a row.
    pub fn sort_by<Item, Row>(&self, items: &mut [Item], row: fn(&Item) -> &Row, orders: &[Order<Row>]) -> Result<()> {
        let chosen = self.query.with("sort", |typed| text::pick("column", typed.trim_start_matches('-'), orders))?;
        match chosen {
            Some(order) if self.query.text("sort").starts_with('-') => items.sort_by(|a, b| order(row(b), row(a))),
            Some(order) => items.sort_by(|a, b| order(row(a), row(b))),
            None => {}
        }
        Ok(())
    }

    /// How many rows, in the list's own order, are enough for this page and to tell that more follow.
    pub fn rows_needed(&self) -> usize {
        if !self.query.text("sort").is_empty() { usize::MAX } else { (self.page + 1) * PAGE_ROWS }
    }

    pub fn or_more(&self) -> &'static str {
        if self.unfinished { " or more" } else { "" }
    }

    /// The rows of this page. A list that shrinks under its viewer shows its last page, not an empty one.
    pub fn cut<Row>(&mut self, rows: Vec<Row>) -> Vec<Row> {
        self.total = rows.len();
        self.page = self.page.min(self.pages());
        rows.into_iter().skip((self.page - 1) * PAGE_ROWS).take(PAGE_ROWS).collect()
    }

    /// A value that is chosen stays on offer even when no row has it any more.
    pub fn select(&self, name: &'static str, any: &str, options: impl IntoIterator<Item = (String, String)>) -> Select {
        let (chosen, mut options) =
            (self.query.text(name), Vec::from_iter([(String::new(), any.into())].into_iter().chain(options)));
        if options.iter().all(|(value, _)| value != chosen) {
            options.push((chosen.into(), chosen.into()));
        }
        Select {
            name,
            options: options.into_iter().map(|(value, label)| (value.clone(), label, value == chosen)).collect(),
        }
    }

    pub fn pages(&self) -> usize {
        self.total.div_ceil(PAGE_ROWS).max(1)
    }

    pub fn extent(&self) -> String {
        format!(
            "{}–{} of {}{}",
            (self.page - 1) * PAGE_ROWS + 1,
            self.total.min(self.page * PAGE_ROWS),
            self.total,
            self.or_more()
        )
    }

    /// The value of `aria-sort` for a column that the list is ordered by.
    pub fn direction(&self, column: &str) -> Option<&'static str> {
        let sort = self.query.text("sort");
        (sort.trim_start_matches('-') == column).then(|| if sort.starts_with('-') { "descending" } else { "ascending" })
    }

    /// The parameters that a form has no field for, and must still send.
    pub fn carried<'t>(&'t self, selects: &'t [Select]) -> impl Iterator<Item = &'t (String, String)> {
        self.query
            .pairs()
            .filter(|(name, _)| name != "q" && name != "page" && selects.iter().all(|select| select.name != name))
    }

    /// The filters among those, which have no menu to show them.
    pub fn unlisted<'t>(&'t self, selects: &'t [Select]) -> impl Iterator<Item = &'t (String, String)> {
        self.carried(selects).filter(|(name, _)| !LAYOUT.contains(&name.as_str()))
    }

    pub fn sort_link(&self, column: &str) -> String {
        self.query.link("sort", if self.query.text("sort") == column { format!("-{column}") } else { column.into() })
    }
}
