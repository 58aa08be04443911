//! The stretch of time that a report covers, and how lengths of time are summed up.

use fairway_model::{Error, Result, Span, Time};
use schemars::JsonSchema;
use serde::Serialize;

const HOUR: Span = Span::hours(1);

const DAY: Span = Span::hours(24);

/// A chart of more bars than this is unreadable.
const MOST_BUCKETS: i64 = 60;

/// Both ends belong to it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, JsonSchema)]
pub struct Period {
    pub since: Time,
    pub until: Time,
    /// Whether its series has a point for each day, however many or few that makes.
    #[serde(skip)]
    pub by_day: bool,
}

impl Period {
    pub fn new(since: Time, until: Time) -> Result<Self> {
        if since > until {
            return Err(Error::refused(format!("the period would start at {since}, after its end at {until}"))
                .hint("pass an earlier --since, such as 7d"));
        }
        Ok(Self { since, until, by_day: false })
    }

    pub fn ending(until: Time, length: Span) -> Self {
        Self { since: until - length, until, by_day: false }
    }

    pub fn contains(self, time: Time) -> bool {
        self.since <= time && time <= self.until
    }

    /// The part of an interval that lies in the period. With no end it is still going on.
    pub(super) fn clip(self, start: Time, end: Option<Time>) -> Option<(Time, Time)> {
        let (start, end) = (start.max(self.since), end.unwrap_or(self.until).min(self.until));
        (start <= end).then_some((start, end))
    }

    /// The width of a series' points: an hour, or as many UTC days as keep a chart readable.
    pub fn bucket(self) -> Span {
        let length = self.until.since(self.since).millis();
        match length <= 2 * DAY.millis() {
            _ if self.by_day => DAY,
            true => HOUR,
            false => Span::from_millis(DAY.millis() * (1 + (length - 1) / (DAY.millis() * MOST_BUCKETS))),
        }
    }

    fn first_bucket(self) -> Time {
        Time::from_millis(self.since.millis() - self.since.millis() % self.bucket().min(DAY).millis())
    }

    /// The position in a series of a time in the period.
    pub(super) fn bucket_of(self, time: Time) -> usize {
        (time.since(self.first_bucket()).millis() / self.bucket().millis()) as usize
    }

    pub(super) fn bucket_starts(self) -> impl Iterator<Item = Time> {
        (0..=self.bucket_of(self.until) as i64)
            .map(move |index| self.first_bucket() + Span::from_millis(index * self.bucket().millis()))
    }
}

pub(super) fn seconds(span: Span) -> f64 {
    span.millis() as f64 / 1000.0
}

pub(super) fn sum(spans: impl IntoIterator<Item = Span>) -> Span {
    Span::from_millis(spans.into_iter().map(Span::millis).fold(0, i64::saturating_add))
}

/// How much time the intervals cover, counting an overlap once.
pub(super) fn covered(mut intervals: Vec<(Time, Time)>) -> Span {
    intervals.sort();
    let mut reached = Time::default();
    sum(intervals.into_iter().map(|(start, end)| {
        let fresh = end.since(start.max(reached));
        reached = reached.max(end);
        fresh
    }))
}

/// With nothing to measure, the figures are `null` and not zero.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, JsonSchema)]
pub struct Durations {
    pub count: usize,
    /// The middle value, or the mean of the middle two.
    pub median_seconds: Option<f64>,
    /// The smallest value that 90% of them do not exceed.
    pub p90_seconds: Option<f64>,
}

impl FromIterator<Span> for Durations {
    fn from_iter<I: IntoIterator<Item = Span>>(spans: I) -> Self {
        let mut spans = Vec::from_iter(spans);
        spans.sort();
        let count = spans.len();
        if count == 0 {
            return Self::default();
        }
        let middle_two = sum([spans[(count - 1) / 2], spans[count / 2]]);
        let p90 = spans[(count * 9).div_ceil(10) - 1];
        Self { count, median_seconds: Some(seconds(middle_two) / 2.0), p90_seconds: Some(seconds(p90)) }
    }
}
