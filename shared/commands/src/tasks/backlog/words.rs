//! The statuses, priorities and times that trackers and people write.

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime};
use fairway_model::{Status, Time};

/// Only its letters and digits, in lower case: `In-Progress` and `🏗 in progress` are one word.
pub(super) fn squashed(typed: &str) -> String {
    typed.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn among<T: Copy>(typed: &str, meanings: &[(T, &str)]) -> Option<T> {
    let word = squashed(typed);
    meanings.iter().find(|(_, words)| words.split(' ').any(|known| known == word)).map(|(meaning, _)| *meaning)
}

/// How far a task has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Todo,
    InProgress,
    Review,
    Blocked,
    Done,
    Cancelled,
}

impl Stage {
    pub fn named(typed: &str) -> Option<Self> {
        let meanings = [
            (
                Self::Todo,
                "todo open pending new backlog notstarted unstarted ready reopened planned triage next upnext",
            ),
            (Self::Todo, "selected selectedfordevelopment readyfordevelopment readyfordev nostatus incomplete opened"),
            (Self::InProgress, "inprogress doing started active wip hooked indevelopment ongoing workingonit"),
            (Self::Review, "review inreview codereview underreview needsreview readyforreview inqa qa testing intest"),
            (Self::Blocked, "blocked stuck waiting"),
            (Self::Blocked, "deferred onhold paused draft icebox someday later postponed pinned parked"),
            (Self::Done, "done closed complete completed resolved finished fixed shipped released merged"),
            (Self::Cancelled, "cancelled canceled wontdo wontfix notplanned duplicate rejected declined abandoned"),
            (Self::Cancelled, "invalid obsolete dropped archived cannotreproduce"),
        ];
        among(typed, &meanings)
    }

    /// The states that can stand for it, best first.
    pub fn states(self) -> &'static [&'static str] {
        match self {
            Self::Todo => &[Status::TODO],
            Self::InProgress => &[Status::IN_PROGRESS],
            Self::Review => &[Status::REVIEW, Status::IN_PROGRESS],
            Self::Blocked => &[Status::BLOCKED],
            Self::Done => &[Status::DONE],
            Self::Cancelled => &[Status::CANCELLED, Status::BLOCKED],
        }
    }
}

/// 0 is the most urgent. It reads `high`, `2`, `P2` and `2 - High`.
pub fn rank_of(typed: &str) -> Option<i64> {
    let meanings = [
        (0, "critical urgent highest blocker"),
        (1, "high"),
        (2, "medium med normal major"),
        (3, "low minor"),
        (4, "lowest trivial"),
    ];
    let number =
        || typed.trim().trim_start_matches(['P', 'p']).split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    among(typed, &meanings).or_else(number)
}

/// What a tracker or a person writes in a field that has no value.
pub(super) fn says_nothing(typed: &str) -> bool {
    let word = squashed(typed);
    ["none", "na", "null", "undefined", "nopriority", "unassigned"].contains(&word.as_str())
        || typed.chars().all(|c| c.is_whitespace() || "-–—[]".contains(c))
}

/// Whether a tick box is ticked.
pub(super) fn tick(typed: &str) -> Option<bool> {
    let is_mark = typed.trim_start().starts_with(['✓', '✔', '✅', '☑']);
    is_mark
        .then_some(true)
        .or(among(typed, &[(true, "true yes y x 1 done checked"), (false, "false no n 0 unchecked")]))
}

/// A time without a zone is taken for UTC. One that puts a day and a month in an unknown order is not read.
pub(super) fn moment(typed: &str) -> Option<Time> {
    const YEAR_FIRST: [&str; 2] = ["%Y-%m-%d", "%Y/%m/%d"];
    const MONTH_BY_NAME: [&str; 5] = ["%d/%b/%y", "%d/%b/%Y", "%d-%b-%y", "%d %B %Y", "%B %d, %Y"];
    const CLOCKS: [&str; 5] = [" %H:%M", " %H:%M:%S%.f", "T%H:%M:%S%.f", "T%H:%M", " %I:%M %p"];
    let typed = typed.trim();
    let from_javascript = || {
        let time = DateTime::parse_from_str(typed.split(" (").next()?, "%a %b %d %Y %H:%M:%S GMT%z").ok()?;
        Some(Time::from_millis(time.timestamp_millis()))
    };
    let without_zone = || {
        let has_year_first = typed.find(['-', '/']) == Some(4);
        let mut days = if has_year_first { YEAR_FIRST.iter() } else { MONTH_BY_NAME.iter() };
        let time = days.find_map(|day| match NaiveDate::parse_and_remainder(typed, day).ok()? {
            (date, "") => Some(date.and_time(NaiveTime::MIN)),
            (date, rest) => CLOCKS
                .iter()
                .find_map(|clock| Some(NaiveDateTime::new(date, NaiveTime::parse_from_str(rest, clock).ok()?))),
        });
        time.map(|time| Time::from_millis(time.and_utc().timestamp_millis()))
    };
    // Programs write the year 1 or 1970 for "never".
    typed.parse().ok().or_else(without_zone).or_else(from_javascript).filter(|time| time.millis() > 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_read_only_where_it_can_mean_one_thing() {
        for typed in [
            "2026-03-04T14:05:00Z",
            "2026-03-04T06:05:00.000-08:00",
            "2026-03-04 14:05",
            "2026/03/04 14:05:00",
            "04/Mar/26 2:05 PM",
            "4/Mar/2026 14:05",
            "March 4, 2026 2:05 PM",
            "Wed Mar 04 2026 15:05:00 GMT+0100 (Central European Standard Time)",
        ] {
            assert_eq!(moment(typed).map(|time| time.to_string()).as_deref(), Some("2026-03-04T14:05:00Z"), "{typed}");
        }
        for typed in ["03/04/2026", "04/03/26", "04-03-26", "46085", "soon", "4 Mar 26", "0001-01-01T00:00:00Z"] {
            assert_eq!(moment(typed), None, "{typed}");
        }
    }
}
