//! Places bars for the SVG charts. Positions are percentages, so a chart fits any width.

use askama::Template;
use askama::filters::HtmlSafe;
use fairway_model::{Span, Time};
use fairway_rules::reports::Period;

use super::lists::{List, Lists};

/// A bar that is there at all stays wide enough to be seen.
pub const LEAST: f64 = 0.6;
const MOST_BARS: usize = 8;
const MOST_TICKS: usize = 10;

pub fn percent(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { (part / whole * 1000.0).round().clamp(0.0, 1000.0) / 10.0 } else { 0.0 }
}

fn length(part: f64, whole: f64) -> f64 {
    if part > 0.0 { percent(part, whole).max(LEAST) } else { 0.0 }
}

/// A value, and how it reads.
pub type Figure = (f64, String);

/// One or two figures for each name, as horizontal bars. The second is drawn paler, behind the first.
#[derive(Template)]
#[template(path = "parts/bars.html")]
pub struct Bars {
    bars: List<(String, f64, f64, String)>,
}

impl Bars {
    /// `id` is that of its panel.
    pub fn new(lists: &Lists, id: &str, rows: impl IntoIterator<Item = (String, Figure, Option<Figure>)>) -> Self {
        let mut rows: Vec<_> = rows.into_iter().collect();
        rows.sort_by(|(_, (a, _), _), (_, (b, _), _)| b.total_cmp(a));
        let most = rows.iter().map(|(_, first, second)| second.as_ref().unwrap_or(first).0).fold(0.0, f64::max);
        let bars = lists.cut(id, rows, MOST_BARS).map(|(name, (value, text), second)| match second {
            Some((tail, tail_text)) => (name, length(value, most), length(tail, most), format!("{text} · {tail_text}")),
            None => (name, length(value, most), 0.0, text),
        });
        Self { bars }
    }
}

/// A panel of bars.
pub struct Share {
    pub id: String,
    pub heading: &'static str,
    pub legend: &'static str,
    pub chart: Bars,
}

impl Share {
    pub fn new(
        lists: &Lists,
        heading: &'static str,
        legend: &'static str,
        rows: impl IntoIterator<Item = (String, Figure, Option<Figure>)>,
    ) -> Self {
        let id = heading.to_lowercase().replace(' ', "-");
        Self { chart: Bars::new(lists, &id, rows), id, heading, legend }
    }
}

struct Column {
    x: f64,
    height: f64,
    pale: bool,
    label: String,
}

/// A series over time, with one or two columns at each point. Of two, the first is drawn paler.
///
/// Its points are UTC hours or days, so every label is in UTC too.
#[derive(Template)]
#[template(path = "parts/columns.html")]
pub struct Columns {
    name: &'static str,
    columns: Vec<Column>,
    width: f64,
    /// From the top down.
    levels: [String; 3],
    ticks: Vec<(f64, String)>,
    /// What one column covers.
    step: String,
}

/// The least round number that is no lower than `most`. Half of it is round too, and whole unless `most` is not.
fn round_up(most: f64) -> f64 {
    let power = 10_f64.powf(most.log10().floor());
    let mut tops = [1.0, 2.0, 4.0, 6.0, 8.0].into_iter().map(|step| (step * power * 1e10).round() / 1e10);
    tops.find(|&top| top >= most && top != 1.0).unwrap_or(10.0 * power)
}

impl Columns {
    /// `scale` writes a value of the axis.
    pub fn new(name: &'static str, period: Period, points: &[(Time, Vec<Figure>)], scale: fn(f64) -> String) -> Self {
        let top = round_up(points.iter().flat_map(|(_, figures)| figures).map(|(value, _)| *value).fold(0.0, f64::max));
        let (slot, each) = (100.0 / points.len().max(1) as f64, points.first().map_or(1, |(_, figures)| figures.len()));
        let width = slot * 0.7 / each as f64;
        let (step, tick, exact) = match period.bucket().millis() / Span::hours(24).millis() {
            0 => ("hour".into(), "%H:%M", "%b %-d, %H:%M UTC"),
            1 => ("day".into(), "%b %-d", "%b %-d (UTC)"),
            days => (format!("{days} days"), "%b %-d", "From %b %-d (UTC)"),
        };
        let columns = points.iter().enumerate().flat_map(|(place, (start, figures))| {
            figures.iter().enumerate().map(move |(index, (value, text))| Column {
                x: slot * (place as f64 + 0.15) + width * index as f64,
                height: length(*value, top),
                pale: index + 1 < each,
                label: format!("{}: {text}", start.utc().format(exact)),
            })
        });
        let ticks = points.iter().enumerate().step_by(points.len().div_ceil(MOST_TICKS).max(1));
        Self {
            name,
            columns: columns.filter(|column| column.height > 0.0).collect(),
            width,
            levels: [scale(top), scale(top / 2.0), "0".into()],
            ticks: ticks
                .map(|(place, (start, _))| (slot * (place as f64 + 0.5), start.utc().format(tick).to_string()))
                .collect(),
            step,
        }
    }
}

impl HtmlSafe for Bars {}
impl HtmlSafe for Columns {}
