//! Reports as tables: the one shape from which text, Markdown, CSV and pages are made.

use std::fmt;

use fairway_model::{Span, text};

use super::Durations;

pub trait Report {
    fn title(&self) -> String;
    fn tables(&self) -> Vec<Table>;

    fn markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let mut page = format!("# {}\n", self.title());
        for table in self.tables() {
            page += &format!("\n## {}\n\n", table.title());
            if table.rows.is_empty() {
                page += "None.\n";
                continue;
            }
            page += &line(table.headings());
            page += &line(vec!["---".into(); table.columns.len()]);
            page.extend(
                table.rows.iter().map(|row| line(row.iter().map(|cell| text::markdown(&cell.to_string())).collect())),
            );
        }
        page
    }

    fn csv(&self) -> String {
        Table::csv(&self.tables())
    }
}

#[derive(Debug, Clone)]
pub struct Table {
    /// In snake_case, as the columns are.
    pub name: &'static str,
    pub columns: Vec<&'static str>,
    pub rows: Vec<Vec<Cell>>,
}

impl Table {
    pub(super) fn new<const N: usize>(
        name: &'static str,
        columns: [&'static str; N],
        rows: impl IntoIterator<Item = [Cell; N]>,
    ) -> Self {
        Self { name, columns: columns.into(), rows: rows.into_iter().map(Vec::from).collect() }
    }

    /// One sheet: a `table` column, then every column that any table has. Figures are plain numbers.
    pub fn csv(tables: &[Self]) -> String {
        let mut columns = Vec::new();
        for &column in tables.iter().flat_map(|table| &table.columns) {
            if !columns.contains(&column) {
                columns.push(column);
            }
        }
        let mut sheet = vec![["table"].iter().chain(&columns).map(|&name| name.to_owned()).collect::<Vec<_>>()];
        for table in tables {
            let places: Vec<_> =
                columns.iter().map(|column| table.columns.iter().position(|own| own == column)).collect();
            sheet.extend(table.rows.iter().map(|row| {
                let cells = places.iter().map(|place| place.map_or_else(String::new, |place| row[place].plain()));
                [table.name.to_owned()].into_iter().chain(cells).collect()
            }));
        }
        text::csv(sheet)
    }

    pub fn title(&self) -> String {
        format!("{}{}", self.name[..1].to_uppercase(), self.name[1..].replace('_', " "))
    }

    /// For people, whose cells carry their own units.
    pub fn headings(&self) -> Vec<String> {
        self.columns.iter().map(|column| column.trim_end_matches("_seconds").replace('_', " ")).collect()
    }
}

/// Its `Display` is for people.
#[derive(Debug, Clone, PartialEq)]
pub enum Cell {
    Text(String),
    Count(u64),
    Seconds(f64),
    Ratio(f64),
    Money(f64),
    /// It has a value, and nobody reported it.
    Unknown,
    /// There is nothing to measure.
    Empty,
}

impl Cell {
    pub(super) fn text(value: impl ToString) -> Self {
        Self::Text(value.to_string())
    }

    pub(super) fn optional(value: Option<impl ToString>) -> Self {
        value.map_or(Self::Empty, Self::text)
    }

    pub(super) fn seconds(value: Option<f64>) -> Self {
        value.map_or(Self::Empty, Self::Seconds)
    }

    pub(super) fn measure(name: &str, durations: Durations) -> [Self; 4] {
        [
            Self::text(name),
            durations.count.into(),
            Self::seconds(durations.median_seconds),
            Self::seconds(durations.p90_seconds),
        ]
    }

    fn plain(&self) -> String {
        match self {
            Self::Seconds(number) | Self::Ratio(number) | Self::Money(number) => number.to_string(),
            Self::Empty => String::new(),
            Self::Text(_) | Self::Count(_) | Self::Unknown => self.to_string(),
        }
    }
}

/// "2.1M", for people.
pub fn rough_count(count: f64) -> String {
    match count {
        1e6.. => format!("{:.1}M", count / 1e6),
        1e4.. => format!("{:.0}k", count / 1e3),
        _ => count.to_string(),
    }
}

impl From<usize> for Cell {
    fn from(count: usize) -> Self {
        Self::Count(count as u64)
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Text(ref text) => f.write_str(text),
            Self::Count(count) => count.fmt(f),
            // Days begin where they do for an age.
            Self::Seconds(seconds @ 172_770.0..) => match (seconds / 3600.0).round() as u64 {
                hours if hours % 24 == 0 => write!(f, "{}d", hours / 24),
                hours => write!(f, "{}d{}h", hours / 24, hours % 24),
            },
            Self::Seconds(seconds) => {
                let millis = if seconds < 1.0 {
                    1.0
                } else if seconds < 3600.0 {
                    1000.0
                } else {
                    60_000.0
                };
                Span::from_millis(((seconds * 1000.0 / millis).round() * millis) as i64).fmt(f)
            }
            Self::Ratio(ratio) => write!(f, "{:.0}%", ratio * 100.0),
            Self::Money(cost) => f.write_str(&crate::usage::money(cost)),
            Self::Unknown => f.write_str("unknown"),
            Self::Empty => f.write_str("-"),
        }
    }
}
