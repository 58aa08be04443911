//! The time axis, and the bars on it. However long the period, a strip has a bounded number of shapes.

use std::collections::BTreeMap;

use askama::Template;
use askama::filters::HtmlSafe;
use fairway_model::{Span, Time};
use fairway_rules::reports::{Condition, Interval};

use crate::pages::badges::Badge;
use crate::shown::{StretchRow, TeamRow};

/// Positions are in these parts of a strip's width.
const UNITS: i64 = 2000;
/// A narrower bar cannot be pointed at, so it joins a path with the others of its kind.
const POINTABLE: i64 = 8;
const NAMEABLE: i64 = 100;
const MOST_TICKS: i64 = 6;
const TICK_SECONDS: [i64; 16] =
    [15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 14_400, 43_200, 86_400, 172_800, 604_800, 2_592_000, 7_776_000];
const UNATTENDED: &str = "unattended";

#[derive(Clone, Copy)]
pub struct Axis {
    pub start: Time,
    end: Time,
}

impl Axis {
    /// From the first thing that happened in the period, so that a team's first minutes fill the page too.
    pub fn of(team: &TeamRow) -> Self {
        let seats = team.roles.iter().flat_map(|role| &role.agents);
        let gaps = team.roles.iter().filter_map(|role| Some(role.unattended.first()?.start));
        let first = seats.filter_map(|seat| Some(seat.timeline.first()?.start)).chain(gaps).min();
        Self { start: first.unwrap_or(team.since).min(team.until - Span::seconds(60)), end: team.until }
    }

    fn place(self, time: Time) -> i64 {
        (time.since(self.start).millis() * UNITS / self.end.since(self.start).millis()).min(UNITS)
    }

    /// Round distances from now, each with its place in percent. The first is now.
    pub fn ticks(self) -> Vec<(f64, String)> {
        let length = self.end.since(self.start).millis() / 1000;
        let step = TICK_SECONDS.into_iter().find(|step| length / step <= MOST_TICKS).unwrap_or(length);
        let tick = |count| {
            let back = Span::seconds(count * step);
            // "36h" and "1m30s" are exact, where a rough age would give two ticks one name.
            let name = if step < 86_400 { back.to_string() } else { back.rough() };
            (percent(self.place(self.end - back)), if count == 0 { "now".into() } else { format!("−{name}") })
        };
        (0..=length / step).map(tick).collect()
    }

    pub fn agent(self, timeline: &[StretchRow]) -> Strip {
        let mut strip = Strip::new(self);
        for stretch in timeline {
            let (state, task) = (Badge::session(&stretch.state).label, stretch.task_id.as_ref());
            let what = task.map_or_else(|| state.clone(), |id| format!("{state}, {id}"));
            let name = task.map(ToString::to_string).unwrap_or_default();
            strip.add(Condition::of(stretch.state).as_str(), stretch.start, stretch.end, what, name);
        }
        strip
    }

    pub fn unattended(self, intervals: &[Interval]) -> Strip {
        let mut strip = Strip::new(self);
        for &Interval { start, end } in intervals {
            strip.add(UNATTENDED, start, end, "Work to pick up, and nobody working".into(), String::new());
        }
        strip
    }
}

fn percent(units: i64) -> f64 {
    (units * 100) as f64 / UNITS as f64
}

struct Bar {
    kind: &'static str,
    x: f64,
    width: f64,
    title: String,
    name: Option<String>,
}

#[derive(Template)]
#[template(path = "parts/strip.html")]
pub struct Strip {
    axis: Axis,
    bars: Vec<Bar>,
    /// By kind, from where to where.
    slivers: BTreeMap<&'static str, Vec<(i64, i64)>>,
    totals: BTreeMap<&'static str, i64>,
}

impl HtmlSafe for Strip {}

impl Strip {
    fn new(axis: Axis) -> Self {
        Self { axis, bars: Vec::new(), slivers: BTreeMap::new(), totals: BTreeMap::new() }
    }

    fn add(&mut self, kind: &'static str, start: Time, end: Time, what: String, name: String) {
        let (left, right, length) = (self.axis.place(start), self.axis.place(end), end.since(start));
        *self.totals.entry(kind).or_default() += length.millis();
        if right - left >= POINTABLE {
            let title = format!("{what}: {}, from {}", length.rough(), start.relative_to(self.axis.end));
            let has_room = right - left >= NAMEABLE.max(name.chars().count() as i64 * 22) && !name.is_empty();
            let name = Some(name).filter(|_| has_room && kind == Condition::Working.as_str());
            return self.bars.push(Bar { kind, x: percent(left), width: percent(right - left), title, name });
        }
        // A short turn or a failure stays in sight. The moment between some news and its agent's start does not.
        let least = if [Condition::Working, Condition::Stuck].iter().any(|it| it.as_str() == kind) { 2 } else { 0 };
        if length.millis() * UNITS < self.axis.end.since(self.axis.start).millis() && least == 0 {
            return;
        }
        let (slivers, right) = (self.slivers.entry(kind).or_default(), right.max(left + least));
        match slivers.last_mut().filter(|(_, end)| *end >= left) {
            Some((_, end)) => *end = right,
            None => slivers.push((left, right)),
        }
    }

    /// What a reader who cannot see it is told.
    fn summary(&self) -> String {
        let parts =
            self.totals.iter().map(|(kind, millis)| format!("{kind} for {}", Span::from_millis(*millis).rough()));
        if self.totals.is_empty() { "Nothing in this period".into() } else { fairway_model::text::listed(parts) }
    }
}
