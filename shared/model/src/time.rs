//! Instants, durations and the clock.

use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use chrono::{DateTime, Datelike, NaiveDate, Timelike, Utc};

use crate::{Error, Result, text};

/// An instant, to the millisecond. Written as RFC 3339 in UTC.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Time(i64);

/// The last instant that RFC 3339 can write.
const LATEST: i64 = 253_402_300_799_000;

impl Time {
    pub fn from_millis(millis: i64) -> Self {
        Self(millis.clamp(0, LATEST))
    }

    pub fn millis(self) -> i64 {
        self.0
    }

    /// This machine's clock. Rules take the store's instead, which all hosts agree on.
    pub fn system() -> Self {
        Self::from_millis(Utc::now().timestamp_millis())
    }

    pub fn utc(self) -> DateTime<Utc> {
        DateTime::from_timestamp_millis(self.0).unwrap_or_default()
    }

    /// Zero when `earlier` is later.
    pub fn since(self, earlier: Self) -> Span {
        Span((self.0 - earlier.0).max(0))
    }

    /// "5m ago" or "in 2h".
    pub fn relative_to(self, now: Self) -> String {
        if self <= now { format!("{} ago", now.since(self).rough()) } else { format!("in {}", self.since(now).rough()) }
    }
}

impl FromStr for Time {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self> {
        let typed = typed.trim();
        let millis = DateTime::parse_from_rfc3339(typed)
            .or_else(|_| DateTime::parse_from_str(typed, "%Y-%m-%dT%H:%M%#z"))
            .map(|time| time.timestamp_millis())
            .ok()
            .or_else(|| {
                let date = NaiveDate::parse_from_str(typed, "%Y-%m-%d").ok().filter(|_| typed.find('-') == Some(4))?;
                Some(date.and_time(chrono::NaiveTime::MIN).and_utc().timestamp_millis())
            });
        millis.map(Self::from_millis).ok_or_else(|| {
            Error::usage(format!("\"{}\" is not an unambiguous time", text::excerpt(typed, 60)))
                .hint("write a date (2027-03-01, midnight UTC) or a time with an offset (2027-03-01T14:30:00+01:00)")
        })
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A wake writes several, and chrono's own formatting allocates.
        let (utc, mut text) = (self.utc().naive_utc(), *b"0000-00-00T00:00:00.000");
        let (year, millis) = (utc.year().unsigned_abs(), utc.nanosecond() / 1_000_000);
        let date = [(0..4, year), (5..7, utc.month()), (8..10, utc.day())];
        let time = [(11..13, utc.hour()), (14..16, utc.minute()), (17..19, utc.second()), (20..23, millis)];
        for (places, mut number) in date.into_iter().chain(time) {
            for digit in text[places].iter_mut().rev() {
                (*digit, number) = (b"0123456789"[number as usize % 10], number / 10);
            }
        }
        f.write_str(str::from_utf8(&text[..if millis == 0 { 19 } else { 23 }]).or(Err(fmt::Error))?)?;
        f.write_str("Z")
    }
}

impl Add<Span> for Time {
    type Output = Self;

    fn add(self, span: Span) -> Self {
        Self::from_millis(self.0.saturating_add(span.0))
    }
}

impl Sub<Span> for Time {
    type Output = Self;

    fn sub(self, span: Span) -> Self {
        Self::from_millis(self.0.saturating_sub(span.0))
    }
}

serde_as_text!(Time);

schema_as_text!(Time, "format": "date-time");

/// A length of time, written like `90s`, `1h30m` or `7d`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span(i64);

impl Span {
    pub const ZERO: Self = Self(0);

    pub const fn from_millis(millis: i64) -> Self {
        Self(millis)
    }

    pub const fn seconds(seconds: i64) -> Self {
        Self(seconds * 1000)
    }

    pub const fn hours(hours: i64) -> Self {
        Self::seconds(hours * 3600)
    }

    pub fn millis(self) -> i64 {
        self.0
    }

    pub fn duration(self) -> Duration {
        Duration::from_millis(self.0.max(0).unsigned_abs())
    }

    /// In its largest whole unit, for people.
    pub fn rough(self) -> String {
        match self.0 / 1000 {
            seconds @ ..60 => format!("{seconds}s"),
            seconds @ ..3600 => format!("{}m", seconds / 60),
            seconds @ ..172_800 => format!("{}h", seconds / 3600),
            seconds => format!("{}d", seconds / 86_400),
        }
    }
}

impl FromStr for Span {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self> {
        let bad = |cause: &dyn fmt::Display| {
            Error::usage(format!("\"{}\" is not a duration: {cause}", text::excerpt(typed, 60)))
                .hint("write it like 90s, 1h30m or 7d")
        };
        if typed.trim().ends_with('M') || typed.contains('M') && typed.contains(['H', 'S']) {
            return Err(bad(&"M could mean minutes or months"));
        }
        let duration = humantime::parse_duration(&typed.trim().to_lowercase()).map_err(|error| bad(&error))?;
        i64::try_from(duration.as_millis())
            .ok()
            .filter(|&millis| millis < LATEST)
            .map(Self)
            .ok_or_else(|| bad(&"too long"))
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rest = self.0;
        if rest == 0 {
            return f.write_str("0s");
        }
        for (unit, size) in [("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1)] {
            if rest >= size {
                write!(f, "{}{unit}", rest / size)?;
                rest %= size;
            }
        }
        Ok(())
    }
}

serde_as_text!(Span);

schema_as_text!(Span, "format": "span");

/// A time as typed on a command line: an instant, or a distance from now.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum When {
    At(Time),
    In(Span),
    Ago(Span),
}

impl When {
    pub fn resolve(self, now: Time) -> Time {
        match self {
            Self::At(time) => time,
            Self::In(span) => now + span,
            Self::Ago(span) => now - span,
        }
    }
}

impl FromStr for When {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self> {
        let typed = typed.trim();
        let distance = match typed.strip_prefix('-').or_else(|| typed.strip_suffix(" ago")) {
            Some(span) => span.parse().map(Self::Ago),
            None => typed.trim_start_matches('+').parse().map(Self::In),
        };
        distance.or_else(|_| typed.parse().map(Self::At)).map_err(|error| {
            error
                .hint("write a duration (2h), a date (2027-03-01) or a time with an offset (2027-03-01T14:30:00+01:00)")
        })
    }
}

/// A clock that moves only when told to, for testing rules.
#[derive(Debug, Clone, Default)]
pub struct ManualClock(Arc<AtomicI64>);

impl ManualClock {
    pub fn set(&self, time: Time) {
        self.0.store(time.0, Ordering::SeqCst);
    }

    pub fn now(&self) -> Time {
        Time(self.0.load(Ordering::SeqCst))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_written_as_chrono_writes_it() {
        for millis in [0, 7, 1000, 951_782_400_050, 1_798_761_599_999, LATEST] {
            let time = Time::from_millis(millis);
            assert_eq!(time.to_string(), time.utc().to_rfc3339_opts(chrono::SecondsFormat::AutoSi, true));
        }
    }
}
