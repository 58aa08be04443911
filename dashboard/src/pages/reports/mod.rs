//! `/reports`: delivery, usage and repeated work over a period.

mod tables;

use askama::Template;
use fairway_model::{Error, Result, Span, Time, text};
use fairway_rules::reports::{
    Cell, DEFAULT_THRESHOLD, Dimension, Durations, Period, Report, Table, UsageReport, UsageTotals,
    automation_candidates, delivery_report, rough_count as tokens, usage_report,
};

use self::tables::{Content as Shown, ShownTable};
use super::charts::{Columns, Figure, Share};
use super::frame::Section;
use super::lists::Lists;
use super::widgets::{Page, words};
use crate::access::{Lens, Visit};
use crate::query::Query;
use crate::reply::{Content, Reply};

const PERIODS: [&str; 4] = ["24h", "7d", "30d", "90d"];
/// A report holds its whole period in memory. The CLI takes longer ones.
const LONGEST: Span = Span::hours(366 * 24);
/// Tables whose figures are all in the tiles and charts.
const DRAWN: [&str; 2] = ["throughput", "outcome_sources"];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Delivery,
    Usage,
    Automation,
}

#[derive(Clone, Copy, PartialEq)]
enum Export {
    Tables,
    Days,
}

const KINDS: [(&str, Kind); 3] =
    [("delivery", Kind::Delivery), ("usage", Kind::Usage), ("automation", Kind::Automation)];

/// A name, a figure, and a line beneath it.
type Tile = (&'static str, String, String);

#[derive(Default)]
struct Figures {
    tiles: Vec<Tile>,
    /// A heading, a legend and a chart.
    series: Vec<(&'static str, String, Columns)>,
    shares: Vec<Share>,
    /// The series as a sheet, under a row of headings.
    sheet: Vec<Vec<String>>,
}

#[derive(Template)]
#[template(path = "reports.html")]
struct Reports<'a> {
    query: &'a Query,
    kind: Kind,
    since: &'a str,
    figures: Figures,
    tables: Vec<ShownTable>,
}

pub(super) fn duration(seconds: Option<f64>) -> String {
    seconds.map_or("–".into(), |seconds| Cell::Seconds(seconds).to_string())
}

fn spread(name: String, lengths: Durations) -> Option<(String, Figure, Option<Figure>)> {
    let figure = |seconds: Option<f64>| Some((seconds?, duration(seconds)));
    Some((name, figure(lengths.median_seconds)?, figure(lengths.p90_seconds)))
}

fn delivery(p: &Page<'_>, lists: &Lists, period: Period) -> (Figures, Box<dyn Report>) {
    let report = delivery_report(p.view, period, None);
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
        median("From added to done", summary.lead_time),
        (
            "Waiting for review",
            duration(Some(summary.total_review_wait_seconds)),
            format!("summed; {} blocked", duration(Some(summary.total_blocked_seconds))),
        ),
        ("Changes asked", usefulness, format!("of {}", text::counted(report.overhead.review_records, "verdict"))),
        median("Until a wake-up is sent", latency.news_to_wake),
        ("Not picked up", duration(Some(summary.total_idle_seconds)), "summed over all tasks".into()),
    ];
    let count = |count: usize, what| (count as f64, format!("{count} {what}"));
    let points: Vec<_> = report
        .series
        .iter()
        .map(|point| (point.start, vec![count(point.created, "created"), count(point.completed, "completed")]))
        .collect();
    let chart = Columns::new("Tasks created and completed", period, &points, |level| level.to_string());
    let series = vec![("Tasks over time", "created (pale) and completed".into(), chart)];
    let days = report.series.iter().map(|it| vec![day(it.start), it.created.to_string(), it.completed.to_string()]);
    let sheet = sheet(&["day_utc", "created", "completed"], days);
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
        Share::new(lists, "Time to a verdict", "median · 90% within (pale)", reviews),
        Share::new(lists, "Time blocked", "summed, by role", blocks),
        Share::new(lists, "What found problems", "how many times", sources),
    ];
    (Figures { tiles, series, shares, sheet }, Box::new(report))
}

fn day(start: Time) -> String {
    start.utc().date_naive().to_string()
}

fn sheet(headings: &[&str], rows: impl Iterator<Item = Vec<String>>) -> Vec<Vec<String>> {
    [headings.iter().map(ToString::to_string).collect()].into_iter().chain(rows).collect()
}

fn usage_sheet(report: &UsageReport, currency: &str) -> Vec<Vec<String>> {
    let days = report.series.iter().map(|point| {
        let UsageTotals {
            records, input_tokens, output_tokens, total_tokens, estimated_cost, unpriced_records, ..
        } = point.totals;
        let known = |figure: Option<String>| figure.unwrap_or(if records == 0 { "0" } else { "unknown" }.into());
        let counts = [input_tokens, output_tokens, total_tokens].map(|count| known(count.map(|it| it.to_string())));
        let cost = [known(estimated_cost.map(|it| it.to_string())), currency.into(), unpriced_records.to_string()];
        [day(point.start), records.to_string()].into_iter().chain(counts).chain(cost).collect()
    });
    sheet(&["day_utc", "records", "input", "output", "tokens", "estimated_cost", "currency", "unpriced"], days)
}

fn usage(p: &Page<'_>, lists: &Lists, period: Period) -> (Figures, Box<dyn Report>) {
    let (report, currency) = (usage_report(p.view, None, period, Dimension::USUAL), &p.view.config.fairway.currency);
    let total = &report.total;
    let known = |value: Option<String>| value.unwrap_or(if total.records == 0 { "–" } else { "unknown" }.into());
    let lacking =
        |count: usize| if count == 0 { String::new() } else { format!("without {}", text::counted(count, "record")) };
    let tiles = vec![
        ("Tokens", known(total.total_tokens.map(|count| tokens(count as f64))), lacking(total.uncounted_records)),
        ("Estimated cost", known(total.estimated_cost.map(|cost| p.money(cost))), lacking(total.unpriced_records)),
        ("Records", total.records.to_string(), "of usage".into()),
    ];
    let figure = |count: u64| (count as f64, tokens(count as f64));
    let over_time = |figure: &dyn Fn(&UsageTotals) -> Figure| -> Vec<_> {
        report.series.iter().map(|point| (point.start, vec![figure(&point.totals)])).collect()
    };
    let counts = over_time(&|totals| figure(totals.total_tokens.unwrap_or(0)));
    let mut series = vec![(
        "Tokens over time",
        "as far as they were counted".into(),
        Columns::new("Tokens", period, &counts, tokens),
    )];
    if total.estimated_cost.is_some() {
        let costs =
            over_time(&|totals| totals.estimated_cost.map_or_else(Figure::default, |cost| (cost, p.money(cost))));
        let chart = Columns::new("Estimated cost", period, &costs, |level| Cell::Money(level).to_string());
        series.push(("Cost over time", format!("estimated, in {}", p.brief(currency)), chart));
    }
    let by = |heading, dimension| {
        let rows = report.by.get(&dimension).into_iter().flatten();
        let rows = rows.filter_map(|row| Some((p.line(&row.key), figure(row.totals.total_tokens?), None)));
        Share::new(lists, heading, "tokens", rows)
    };
    let shares = vec![by("By model", Dimension::Model), by("By role", Dimension::Role), by("By task", Dimension::Task)];
    (Figures { tiles, series, shares, sheet: usage_sheet(&report, currency) }, Box::new(report))
}

fn automation(p: &Page<'_>, lists: &Lists, period: Period) -> (Figures, Box<dyn Report>) {
    let report = automation_candidates(p.view, period, DEFAULT_THRESHOLD);
    let repeats = report.candidates.iter().map(|row| {
        let pattern = if p.is_local() { p.brief(&row.pattern) } else { words(row.kind.as_str()) };
        (pattern, (row.frequency as f64, format!("{} times", row.frequency)), None)
    });
    let shares = vec![Share::new(lists, "Repeated by hand", "work that a script or the watcher could do", repeats)];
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
    let query = Query::parse(visit.uri.query(), ["report", "since", "format"].into_iter().chain(Lists::PARAMETERS))?;
    let kind = query.choice("report", &KINDS)?.unwrap_or(Kind::Delivery);
    let formats = [("csv", Export::Tables), ("daily", Export::Days)];
    let export = query.choice("format", if kind == Kind::Automation { &formats[..1] } else { &formats })?;
    let (lists, (since, period)) = (Lists::new(&query.without("format"))?, period_of(visit, &query, "7d")?);
    let period = Period { by_day: export == Some(Export::Days), ..period };
    let show = |lens: Lens<'_>| {
        let p = Page::new(visit, lens);
        let (name, (figures, report)) = match kind {
            Kind::Delivery => ("delivery", delivery(&p, &lists, period)),
            Kind::Usage => ("usage", usage(&p, &lists, period)),
            Kind::Automation => ("automation", automation(&p, &lists, period)),
        };
        let tables: Vec<_> = report.tables().into_iter().map(|table| lens.table(table)).collect();
        match export {
            Some(Export::Tables) => Ok(Content::csv(&visit.file_name([name, since]), Table::csv(&tables))),
            Some(Export::Days) => Ok(Content::csv(&visit.file_name([name, "by day", since]), text::csv(figures.sheet))),
            None => {
                let listed = tables.iter().filter(|table| !DRAWN.contains(&table.name) && !table.rows.is_empty());
                let tables = listed.map(|table| ShownTable::of(&p, &lists, table)).collect();
                visit.framed(Section::Reports, "Reports", &Reports { query: &query, kind, since, figures, tables })
            }
        }
    };
    visit.app.archive.report(&visit.picture, period, |snapshot| visit.look_at(snapshot, show))?
}
