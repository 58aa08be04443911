//! The flags and the printing that all reports share.

use fairway_model::{Error, Result, When, vocabulary};
use fairway_queries::scope_of;
use fairway_rules::reports::{Period, Report, Table};
use fairway_state::Snapshot;
use fairway_store::Reader;
use serde::Serialize;

use super::Screen;
use crate::context::{Context, Outcome};
use crate::input::At;

vocabulary! {
    pub enum Format("format") {
        Text = "text",
        Json = "json",
        Markdown = "markdown" | "md",
        Csv = "csv",
    }
}

#[derive(clap::Args)]
pub struct FormatFlag {
    /// text, json, markdown or csv [default: text]
    #[arg(long)]
    format: Option<Format>,
}

impl FormatFlag {
    pub fn print(&self, context: &Context, report: &(impl Report + Serialize)) -> Outcome {
        self.print_as(context, report, |screen| {
            screen.line(report.title());
            report.tables().iter().for_each(|table| screen.report_table(table));
        })
    }

    /// For a report whose text is not its tables.
    pub fn print_as(
        &self,
        context: &Context,
        report: &(impl Report + Serialize),
        text: impl FnOnce(&mut Screen),
    ) -> Outcome {
        if let Some(other) = self.format.filter(|&format| context.json() && format != Format::Json) {
            return Err(Error::usage(format!("--json and --format {other} disagree")).hint("pass one of them"));
        }
        context.print(report, |screen| match self.format.unwrap_or(Format::Text) {
            Format::Json => screen.json(report),
            Format::Markdown => screen.block(&report.markdown()),
            Format::Csv => screen.block(&report.csv()),
            Format::Text => text(screen),
        })
    }
}

#[derive(clap::Args)]
pub struct PeriodFlags {
    /// Where the period starts: a length such as 7d, or a time
    #[arg(long, value_name = "TIME", default_value = "7d", allow_hyphen_values = true)]
    since: When,
    #[command(flatten)]
    at: At,
}

impl PeriodFlags {
    pub fn read(&self, reader: &mut Reader) -> Result<(Period, Snapshot)> {
        read_period(reader, self.since, &self.at)
    }
}

/// The period, and as much of the log as it needs.
pub fn read_period(reader: &mut Reader, since: When, at: &At) -> Result<(Period, Snapshot)> {
    let at = at.resolve(reader);
    let until = at.unwrap_or_else(|| reader.now());
    let since = match since {
        When::At(time) => time,
        When::In(length) | When::Ago(length) => until - length,
    };
    let period = Period::new(since, until)?;
    Ok((period, reader.snapshot(scope_of(period), at)?))
}

impl Screen {
    /// Figures mean nothing without their headings, so a pipe gets those too.
    fn report_table(&mut self, table: &Table) {
        self.heading(table.title());
        if table.rows.is_empty() {
            return self.line("none");
        }
        let rows = table.rows.iter().map(|row| row.iter().map(ToString::to_string).collect());
        self.headed_table(table.headings(), rows);
    }
}
