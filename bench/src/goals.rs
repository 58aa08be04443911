//! The goals, each a bound on the ratio of our figure to another.

use std::fmt::Display;

use crate::figures::rounded;

/// Of the table of goals. Its first column is the name that `--parts` takes.
pub const HEADING: &str = "| Part | Work | Fairway | Beside | Ratio | Goal | |\n|---|---|--:|---|--:|---|---|\n";
const OTHER_HEADING: &str = "| Work | Fairway | Beside | Ratio | Goal | |\n|---|--:|---|--:|---|---|\n";
const MET: &str = "met";
const MISSED: &str = "**missed**";

#[derive(Debug, Clone, Copy)]
pub enum Bound {
    /// The other figure is at least so many times ours.
    Better(f64),
    /// Ours is at most so many times the other.
    Within(f64),
    /// Ours is at most the other, which is a fixed limit.
    Limit,
    /// A figure without a goal, which the report has and the manual does not.
    None,
}

#[derive(Debug, Clone)]
pub struct Goal {
    pub work: String,
    pub ours: f64,
    pub unit: &'static str,
    pub beside: String,
    pub theirs: f64,
    pub bound: Bound,
    /// A worse row speaks for this one in the manual.
    covered: bool,
    failure: Option<String>,
}

impl Goal {
    pub fn new(work: impl Into<String>, ours: f64, unit: &'static str) -> Self {
        let (work, beside) = (work.into(), String::new());
        Self { work, ours, unit, beside, theirs: f64::NAN, bound: Bound::None, covered: false, failure: None }
    }

    /// What failed, for a part that has other figures to give.
    pub fn unmeasured(work: impl Into<String>, why: impl Display) -> Self {
        let why = why.to_string().replace('\n', " ").replace('|', "\\|");
        Self { failure: Some(why), ..Self::new(work, f64::NAN, "").at_most(f64::NAN) }
    }

    pub fn beside(self, name: impl Into<String>, theirs: f64, bound: Bound) -> Self {
        Self { beside: name.into(), theirs, bound, ..self }
    }

    pub fn at_most(self, limit: f64) -> Self {
        self.beside("", limit, Bound::Limit)
    }

    pub fn is_measured(&self) -> bool {
        self.failure.is_none()
    }

    /// How much of what the bound allows is used: over 1 is a miss.
    fn strain(&self) -> Option<f64> {
        let allowed = match self.bound {
            Bound::Better(times) => self.theirs / times,
            Bound::Within(times) => self.theirs * times,
            Bound::Limit => self.theirs,
            Bound::None => return None,
        };
        let strain = if self.ours == allowed { 1.0 } else { self.ours / allowed };
        Some(if strain.is_nan() { f64::INFINITY } else { strain })
    }

    fn is_met(&self) -> Option<bool> {
        self.strain().map(|strain| strain <= 1.0)
    }

    fn row(&self) -> String {
        let Self { work, ours, unit, beside, theirs, bound, failure, .. } = self;
        if let Some(why) = failure {
            return format!("| {work} | | Not measured: {why} | | | {MISSED} |\n");
        }
        let other = if beside.is_empty() { String::new() } else { format!("{beside}: {} {unit}", rounded(*theirs)) };
        let (goal, ratio) = match bound {
            Bound::Better(times) => (format!("{times}x better"), format!("{}x better", rounded(theirs / ours))),
            Bound::Within(times) => (format!("at most {times}x"), format!("{:.2}x", ours / theirs)),
            Bound::Limit => (format!("at most {theirs} {unit}"), String::new()),
            Bound::None => (String::new(), String::new()),
        };
        let met = self.is_met().map_or("", |met| if met { MET } else { MISSED });
        format!("| {work} | {} {unit} | {other} | {ratio} | {goal} | {met} |\n", rounded(*ours))
    }
}

/// A goal that many rows must meet is judged by the worst of them.
pub fn worst(work: &str, goals: impl IntoIterator<Item = Goal>) -> Option<Goal> {
    let goals: Vec<_> = goals.into_iter().filter(|goal| goal.is_met().is_some()).collect();
    let missed = goals.iter().filter(|goal| goal.is_met() == Some(false)).count();
    let tally = if missed > 0 { format!("{missed} of {} miss; ", goals.len()) } else { String::new() };
    let goal = goals.into_iter().max_by(|a, b| a.strain().unwrap_or(0.0).total_cmp(&b.strain().unwrap_or(0.0)))?;
    Some(Goal { work: format!("{work} ({tally}worst: {})", goal.work), ..goal })
}

/// The worst of the rows for the manual, and all of them for the report.
pub fn summed_up(work: &str, goals: Vec<Goal>) -> Vec<Goal> {
    worst(work, goals.clone()).into_iter().chain(goals.into_iter().map(|goal| Goal { covered: true, ..goal })).collect()
}

/// A part's goals, and then its other figures.
pub fn tables(part: &str, goals: &[Goal]) -> String {
    let (judged, others): (Vec<_>, Vec<_>) = goals.iter().partition(|goal| goal.is_met().is_some() && !goal.covered);
    let table = |heading: &str, start: &str, goals: Vec<&Goal>| match goals.is_empty() {
        true => String::new(),
        false => goals.iter().fold(format!("\n{heading}"), |table, goal| table + start + &goal.row()),
    };
    table(HEADING, &format!("| `{part}` "), judged) + &table(OTHER_HEADING, "", others)
}

/// The rows that a text has for a part, in its table of goals.
pub fn rows_in<'a>(text: &'a str, part: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let (start, table) = (format!("| `{part}` |"), text.split_once(HEADING).map_or("", |(_, rest)| rest));
    table.lines().take_while(|line| !line.is_empty()).filter(move |line| line.starts_with(&start))
}

pub fn tally(rows: &[&str]) -> String {
    let count = |word| rows.iter().filter(|row| row.ends_with(&format!("| {word} |"))).count();
    format!("{} met, {} missed.", count(MET), count(MISSED))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_figure_that_is_no_number_meets_nothing() {
        assert_eq!(Goal::new("", f64::NAN, "ms").beside("peer", 9.0, Bound::Better(2.0)).is_met(), Some(false));
        assert_eq!(Goal::new("", 4.5, "ms").beside("peer", 9.0, Bound::Better(2.0)).is_met(), Some(true));
        assert_eq!(Goal::new("", 0.0, "requests").at_most(0.0).is_met(), Some(true));
    }

    #[test]
    fn what_was_not_measured_is_the_worst() {
        let goals = [Goal::new("slow", 9.0, "ms").at_most(1.0), Goal::unmeasured("broken", "no peer")];
        let worst = worst("All", goals).unwrap();
        assert_eq!((worst.work.as_str(), worst.is_measured()), ("All (2 of 2 miss; worst: broken)", false));
    }
}
