//! `/reports`: delivery, usage and repeated work over a period.

use askama::Template;
use fairway_model::{Error, Result, Span, text};
use fairway_rules::reports::{
    AutomationReport, Cell, DEFAULT_THRESHOLD, DeliveryReport, Dimension, Durations, Period, Report, Table,
    UsageReport, automation_candidates, delivery_report, rough_count as tokens, usage_report,
};

use super::charts::{Bars, Columns, Figure};
use super::frame::Section;
use super::widgets::{Page, words};
use crate::access::{Lens, Visit};
use crate::query::Query;
use crate::reply::{Content, Reply};

const PERIODS: [&str; 4] = ["24h", "7d", "30d", "90d"];
/// A report holds its whole period in memory. The CLI takes longer ones.
const LONGEST: Span = Span::hours(366 * 24);
/// Tables whose figures are all in the tiles and charts.
const DRAWN: [&str; 2] = ["throughput", "outcome_sources"];
const MOST_LISTED: usize = 15;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Delivery,
    Usage,
    Automation,
}

const KINDS: [(&str, Kind); 3] =
    [("delivery", Kind::Delivery), ("usage", Kind::Usage), ("automation", Kind::Automation)];

/// A name, a figure, and a line beneath it.
type Tile = (&'static str, String, String);

#[derive(Default)]
struct Figures {
    tiles: Vec<Tile>,
    /// A heading, a legend and a chart.
    series: Vec<(&'static str, &'static str, Columns)>,
    shares: Vec<(&'static str, &'static str, Bars)>,
    tables: Vec<Table>,
}

#[derive(Template)]
#[template(path = "reports.html")]
struct Reports<'a> {
    p: Page<'a>,
    query: &'a Query,
    kind: Kind,
    since: &'a str,
    figures: Figures,
}

/// Past a hundred hours, minutes are noise.
pub(super) fn duration(seconds: Option<f64>) -> String {
    match seconds {
        None => "–".into(),
        Some(long @ 360_000.0..) => format!("{:.1}d", long / 86_400.0),
        Some(seconds) => Cell::Seconds(seconds).to_string(),
    }
}

fn spread(name: String, lengths: Durations) -> Option<(String, Figure, Option<Figure>)> {
    let figure = |seconds: Option<f64>| Some((seconds?, duration(seconds)));
    Some((name, figure(lengths.median_seconds)?, figure(lengths.p90_seconds)))
}

fn is_number(cell: &Cell) -> bool {
    !matches!(cell, Cell::Text(_))
}

/// Each beside the first cell under it, whose alignment it takes.
fn headings(table: &Table) -> Vec<(String, &Cell)> {
    table.headings().into_iter().zip(table.rows.iter().flatten()).collect()
}

fn delivery(lens: Lens<'_>, period: Period) -> (Figures, Box<dyn Report>) {
    let report: DeliveryReport = delivery_report(lens.view, period, None);
    let (summary, latency) = (&report.summary, &report.wake_latency);
    let median = |name, lengths: Durations| {
        let tail = lengths.p90_seconds.map(|p90| format!("median; 90% within {}", duration(Some(p90))));
        (name, duration(lengths.median_seconds), tail.unwrap_or("none in this period".into()))
    };
    let usefulness =
        report.overhead.review_usefulness_ratio.map_or("–".into(), |ratio| Cell::Ratio(ratio).to_string());
    let tiles = vec![
        (
            "Completed",
            summary.completed_tasks.to_string(),
            format!("{} created, {} cancelled", summary.created_tasks, summary.cancelled_tasks),
        ),
        median("Lead time", summary.lead_time),
        (
            "Waiting for review",
            duration(Some(summary.total_review_wait_seconds)),
            format!("in all; {} blocked", duration(Some(summary.total_blocked_seconds))),
        ),
        (
            "Reviews asking for changes",
            usefulness,
            format!("of {}", text::counted(report.overhead.review_records, "verdict")),
        ),
        median("News to wake", latency.news_to_wake),
        ("Not picked up", duration(Some(summary.total_idle_seconds)), "idle time, over all tasks".into()),
    ];
    let count = |count: usize, what| (count as f64, format!("{count} {what}"));
    let points: Vec<_> = report
        .series
        .iter()
        .map(|point| (point.start, vec![count(point.created, "created"), count(point.completed, "completed")]))
        .collect();
    let series = vec![(
        "Throughput",
        "created (pale) and completed",
        Columns::new("Tasks created and completed", &points, |most| most.to_string()),
    )];
    let reviews =
        report.review_waits_by_domain.iter().filter_map(|row| spread(row.domain.to_string(), row.waiting.ended));
    let total = |seconds| (seconds, duration(Some(seconds)));
    let blocks =
        report.blocked_by_role.iter().map(|row| (row.role.to_string(), total(row.waiting.total_seconds), None));
    let sources = report
        .outcome_sources
        .iter()
        .map(|row| (words(row.source.as_str()), (row.count as f64, row.count.to_string()), None));
    let shares = vec![
        ("Time to a verdict", "median · 90th percentile (pale)", Bars::new(reviews)),
        ("Time blocked", "in all, by role", Bars::new(blocks)),
        ("Outcome sources", "count", Bars::new(sources)),
    ];
    (Figures { tiles, series, shares, ..Figures::default() }, Box::new(report))
}

fn usage(lens: Lens<'_>, period: Period) -> (Figures, Box<dyn Report>) {
    let report: UsageReport = usage_report(lens.view, None, period, Dimension::USUAL);
    let total = &report.total;
    let known = |value: Option<String>| value.unwrap_or(if total.records == 0 { "–" } else { "unknown" }.into());
    let lacking =
        |count: usize| if count == 0 { String::new() } else { format!("without {}", text::counted(count, "record")) };
    let tiles = vec![
        ("Tokens", known(total.total_tokens.map(|count| tokens(count as f64))), lacking(total.uncounted_records)),
        (
            "Estimated cost",
            known(total.estimated_cost.map(|cost| Cell::Money(cost).to_string())),
            lacking(total.unpriced_records),
        ),
        ("Records", total.records.to_string(), String::new()),
    ];
    let figure = |count: u64| (count as f64, tokens(count as f64));
    let points: Vec<_> =
        report.series.iter().map(|point| (point.start, vec![figure(point.totals.total_tokens.unwrap_or(0))])).collect();
    let by = |dimension| {
        let rows = report.by.get(&dimension).into_iter().flatten();
        Bars::new(rows.filter_map(|row| Some((lens.brief(&row.key), figure(row.totals.total_tokens?), None))))
    };
    let series = vec![("Tokens over time", "as far as they were counted", Columns::new("Tokens", &points, tokens))];
    let shares = vec![
        ("By model", "tokens", by(Dimension::Model)),
        ("By role", "tokens", by(Dimension::Role)),
        ("By task", "tokens", by(Dimension::Task)),
    ];
    (Figures { tiles, series, shares, ..Figures::default() }, Box::new(report))
}

fn automation(lens: Lens<'_>, period: Period) -> (Figures, Box<dyn Report>) {
    let report: AutomationReport = automation_candidates(lens.view, period, DEFAULT_THRESHOLD);
    let repeats = report.candidates.iter().map(|row| {
        let pattern = if lens.is_local() { text::excerpt(&row.pattern, 40) } else { words(row.kind.as_str()) };
        (pattern, (row.frequency as f64, format!("{} times", row.frequency)), None)
    });
    let shares = vec![("Repeated by hand", "work that a script or the watcher could do", Bars::new(repeats))];
    (Figures { shares, ..Figures::default() }, Box::new(report))
}

/// The period that ends now, with its length as it was typed.
pub(super) fn period_of<'q>(visit: &Visit, query: &'q Query, usual: &'q str) -> Result<(&'q str, Period)> {
    let since = Some(query.text("since")).filter(|since| !since.is_empty()).unwrap_or(usual);
    let length = since.parse().ok().filter(|length| *length <= LONGEST).ok_or_else(|| {
        Error::usage(format!("since: \"{}\" is not a duration of up to 366d", text::excerpt(since, 60)))
            .hint("write it like 24h or 30d")
    })?;
    Ok((since, Period::ending(visit.picture.now, length)))
}

pub fn reports(visit: &Visit) -> Reply {
    let query = Query::parse(visit.uri.query(), ["report", "since", "format"])?;
    let (kind, as_csv) = (
        query.choice("report", &KINDS)?.unwrap_or(Kind::Delivery),
        query.choice("format", &[("csv", true)])?.is_some(),
    );
    let (since, period) = period_of(visit, &query, "7d")?;
    let show = |lens: Lens<'_>| {
        let (mut figures, report) = match kind {
            Kind::Delivery => delivery(lens, period),
            Kind::Usage => usage(lens, period),
            Kind::Automation => automation(lens, period),
        };
        let tables: Vec<_> = report.tables().into_iter().map(|table| lens.table(table)).collect();
        if as_csv {
            return Ok(Content::csv("report", Table::csv(&tables)));
        }
        figures.tables = tables.into_iter().filter(|table| !DRAWN.contains(&table.name)).collect();
        visit.framed(
            Section::Reports,
            "Reports",
            &Reports { p: Page::new(visit, lens), query: &query, kind, since, figures },
        )
    };
    visit.app.archive.report(&visit.picture, period, |snapshot| visit.look_at(snapshot, show))?
}
