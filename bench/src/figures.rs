//! The time of each row on each store.

use std::collections::HashMap;
use std::fmt::{self, Write};

use fairway_bench::stores::{Awkward, PROBE};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Engine {
    Sqlite,
    Postgres,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shape {
    Scaled(u32),
    /// Only the history from over two weeks ago is scaled.
    OpenFixed(u32),
    Awkward(Awkward),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Column {
    pub engine: Engine,
    pub shape: Shape,
}

/// What a row's cost should follow, which decides the goals that it is held to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A peer's time, for comparison.
    Peer,
    TaskRead,
    TaskWrite,
    /// About one agent, or one track.
    OneAgent,
    /// About all open work, and held to a goal.
    Overview,
    OpenWork,
    WeekReport,
    WholeStore,
    Tool,
    Page,
    Route,
    StartUp,
    /// Not a time: a page's compressed size, or a server's memory.
    Size,
}

#[derive(Default)]
pub struct Figures {
    pub rows: Vec<(String, Kind)>,
    pub columns: Vec<Column>,
    values: HashMap<(String, Column), f64>,
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Sqlite { "SQLite" } else { "Postgres" })
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scaled(scale) => write!(f, "{scale}x"),
            Self::OpenFixed(scale) => write!(f, "{scale}x history"),
            Self::Awkward(Awkward::AllOpen) => f.write_str("all open"),
            Self::Awkward(Awkward::LongTask) => f.write_str("long task"),
            Self::Awkward(Awkward::Chain) => f.write_str("chain"),
            Self::Awkward(Awkward::Parked) => f.write_str("parked"),
        }
    }
}

impl Column {
    /// The task that rows about one task name.
    pub fn probe(self) -> &'static str {
        match self.shape {
            Shape::Awkward(shape) => shape.probe(),
            Shape::Scaled(_) | Shape::OpenFixed(_) => PROBE,
        }
    }
}

/// To about as many digits as a run repeats. A count has no decimals.
pub fn rounded(value: f64) -> String {
    let decimals = [10.0, 1.0, 0.1].iter().filter(|&&bound| value < bound && value.fract() > 0.0).count();
    format!("{value:.decimals$}")
}

impl Figures {
    pub fn put(&mut self, row: &str, kind: Kind, column: Column, value: f64) {
        if !self.rows.iter().any(|(name, _)| name == row) {
            self.rows.push((row.into(), kind));
        }
        if !self.columns.contains(&column) {
            self.columns.push(column);
        }
        self.values.insert((row.into(), column), value);
    }

    pub fn get(&self, row: &str, column: Column) -> Option<f64> {
        self.values.get(&(row.into(), column)).copied()
    }

    pub fn table(&self) -> String {
        if self.rows.is_empty() {
            return String::new();
        }
        let mut table = String::from("\nMedians in milliseconds, unless the row names a unit.\n\n| |");
        for Column { engine, shape } in &self.columns {
            let _ = write!(table, " {engine} {shape} |");
        }
        let _ = writeln!(table, "\n|---|{}", "--:|".repeat(self.columns.len()));
        let mut rows: Vec<_> = self.rows.iter().collect();
        rows.sort_by_key(|(_, kind)| *kind as u8);
        for (row, _) in rows {
            let cells = self.columns.iter().map(|&column| self.get(row, column).map(rounded).unwrap_or_default());
            let _ = writeln!(table, "| {row} | {} |", cells.collect::<Vec<_>>().join(" | "));
        }
        table
    }
}
