//! The goals, each a bound on the ratio of our figure to another.

use crate::figures::{Column, Engine, Figures, Kind, Shape, rounded};
use crate::rows::{LARGEST_PAGE, SHELL_INSERT, SHELL_READ};

/// A tenth of the least that the Go Fairway's owners report for their board, on hardware that they do not state.
const PAGE_MILLIS: f64 = 5.5;

#[derive(Debug, Clone, Copy)]
pub enum Bound {
    /// The other figure is at least so many times ours.
    Better(f64),
    /// Ours is at most so many times the other.
    Within(f64),
    /// Ours is at most the other, which is a fixed limit.
    Limit,
    /// A figure without a goal.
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
}

impl Goal {
    pub fn new(work: impl Into<String>, ours: f64, unit: &'static str) -> Self {
        Self { work: work.into(), ours, unit, beside: String::new(), theirs: f64::NAN, bound: Bound::None }
    }

    pub fn beside(self, name: impl Into<String>, theirs: f64, bound: Bound) -> Self {
        Self { beside: name.into(), theirs, bound, ..self }
    }

    pub fn at_most(self, limit: f64) -> Self {
        self.beside("", limit, Bound::Limit)
    }

    fn is_met(&self) -> Option<bool> {
        match self.bound {
            Bound::Better(times) => Some(self.ours * times <= self.theirs),
            Bound::Within(times) => Some(self.ours <= self.theirs * times),
            Bound::Limit => Some(self.ours <= self.theirs),
            Bound::None => None,
        }
    }

    fn row(&self) -> String {
        let Self { work, ours, unit, beside, theirs, bound } = self;
        let other = if beside.is_empty() { String::new() } else { format!("{beside}: {} {unit}", rounded(*theirs)) };
        let (goal, ratio) = match bound {
            Bound::Better(times) => (format!("{times}x better"), format!("{:.2}x better", theirs / ours)),
            Bound::Within(times) => (format!("at most {times}x"), format!("{:.2}x", ours / theirs)),
            Bound::Limit => (format!("at most {theirs} {unit}"), String::new()),
            Bound::None => (String::new(), String::new()),
        };
        let met = self.is_met().map_or("", |met| if met { "met" } else { "**missed**" });
        format!("| {work} | {} {unit} | {other} | {ratio} | {goal} | {met} |\n", rounded(*ours))
    }
}

pub fn table(goals: &[Goal]) -> String {
    let count = |met| goals.iter().filter(|goal| goal.is_met() == Some(met)).count();
    let rows: String = goals.iter().map(Goal::row).collect();
    let heading = "| Work | Fairway | Beside | Ratio | Goal | |\n|---|--:|---|--:|---|---|";
    format!("{} met, {} missed.\n\n{heading}\n{rows}", count(true), count(false))
}

/// A goal that many rows must meet is judged by the worst of them.
fn worst(work: &str, goals: impl Iterator<Item = Goal>) -> Option<Goal> {
    let goals: Vec<_> = goals.collect();
    let missed = goals.iter().filter(|goal| goal.is_met() == Some(false)).count();
    let tally = if missed > 0 { format!("{missed} of {} miss; ", goals.len()) } else { String::new() };
    let goal = goals.into_iter().max_by(|a, b| (a.ours / a.theirs).total_cmp(&(b.ours / b.theirs)))?;
    Some(Goal { work: format!("{work} ({tally}worst: {})", goal.work), ..goal })
}

fn rows_of<'a>(figures: &'a Figures, kinds: &'a [Kind]) -> impl Iterator<Item = &'a str> {
    figures.rows.iter().filter(|(_, kind)| kinds.contains(kind)).map(|(row, _)| row.as_str())
}

fn growth<'a>(
    figures: &Figures,
    work: &str,
    rows: impl Iterator<Item = &'a str>,
    to: Column,
    most: f64,
) -> Option<Goal> {
    let from = Column { shape: Shape::Scaled(1), ..to };
    let goals = rows.filter_map(|row| {
        Some(Goal::new(row, figures.get(row, to)?, "ms").beside("at 1x", figures.get(row, from)?, Bound::Within(most)))
    });
    worst(&format!("{work}, {} {}", to.engine, to.shape), goals)
}

/// The goals that follow from the table of every row.
pub fn of_rows(figures: &Figures) -> Vec<Goal> {
    let mut goals = Vec::new();
    let real = |column: &Column| matches!(column.shape, Shape::Scaled(_));
    let scaled = || figures.columns.iter().copied().filter(real);
    for (work, kind, peer) in
        [("Read one task", Kind::TaskRead, SHELL_READ), ("Write to one task", Kind::TaskWrite, SHELL_INSERT)]
    {
        let kinds = [kind];
        let pairs = scaled().flat_map(|column| rows_of(figures, &kinds).map(move |row| (row, column)));
        let beside_the_shell = pairs.filter_map(|(row, column)| {
            let ours = Goal::new(format!("{row} at {}", column.shape), figures.get(row, column)?, "ms");
            Some(ours.beside(peer, figures.get(peer, column)?, Bound::Within(2.0)))
        });
        goals.extend(worst(work, beside_the_shell));
    }
    for &column in &figures.columns {
        let Shape::OpenFixed(scale) = column.shape else { continue };
        let (grown, one_task) = (Column { shape: Shape::Scaled(scale), ..column }, [Kind::TaskRead, Kind::TaskWrite]);
        let named = ["`coordinator plan`", "`wait list`", "`memory packet`"].into_iter();
        goals.extend(growth(figures, "A command about one task", rows_of(figures, &one_task), grown, 1.5));
        let own = rows_of(figures, &[Kind::OneAgent]).chain(["MCP `remember`"]).filter_map(|row| {
            let ours = Goal::new(row, figures.get(row, grown)?, "ms");
            Some(ours.beside("`task-detail`", figures.get("`task-detail`", grown)?, Bound::Within(3.0)))
        });
        goals.extend(worst(&format!("Hooks, `wait block` and memory, {} {}", grown.engine, grown.shape), own));
        let search = figures.get("`search probe`", grown).zip(figures.get("`task-detail`", grown));
        goals.extend(search.map(|(ours, read)| {
            let work = format!("Search for a rare word, {} {}", grown.engine, grown.shape);
            Goal::new(work, ours, "ms").beside("`task-detail`", read, Bound::Within(3.0))
        }));
        goals.extend(growth(figures, "Plan, waits and packet", named, column, 1.5));
        goals.extend(growth(figures, "Each first page", rows_of(figures, &[Kind::Page]), column, 1.5));
        goals.extend(growth(figures, "Start-up", rows_of(figures, &[Kind::StartUp]), column, 1.5));
        goals.extend(growth(figures, "A week's report", rows_of(figures, &[Kind::WeekReport]), column, 2.0));
    }
    let known = Column { engine: Engine::Sqlite, shape: Shape::Scaled(1) };
    let page = |row: &str| Some(Goal::new(row, figures.get(row, known)?, "ms").at_most(PAGE_MILLIS));
    goals.extend(worst("Each page at 1x, uncached", rows_of(figures, &[Kind::Page]).filter_map(page)));
    let size = |column: Column| {
        Some(Goal::new(column.shape.to_string(), figures.get(LARGEST_PAGE, column)?, "KB").at_most(100.0))
    };
    goals.extend(worst("The largest first page, compressed", figures.columns.iter().copied().filter_map(size)));
    goals
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_slow_row_misses_the_goal_for_all() {
        let mut figures = Figures::default();
        let column = Column { engine: Engine::Sqlite, shape: Shape::Scaled(10) };
        figures.put(SHELL_READ, Kind::Peer, column, 2.0);
        figures.put("`why`", Kind::TaskRead, column, 4.0);
        assert!(table(&of_rows(&figures)).starts_with("1 met, 0 missed"));
        figures.put("`log`", Kind::TaskRead, column, 4.2);
        let table = table(&of_rows(&figures));
        assert!(table.contains("(1 of 2 miss; worst: `log` at 10x) | 4.2 ms |"), "{table}");
        assert!(table.contains("| 2.10x | at most 2x | **missed** |"), "{table}");
    }

    #[test]
    fn a_figure_that_is_no_number_meets_nothing() {
        assert_eq!(Goal::new("", f64::NAN, "ms").beside("peer", 9.0, Bound::Better(2.0)).is_met(), Some(false));
        assert_eq!(Goal::new("", 4.5, "ms").beside("peer", 9.0, Bound::Better(2.0)).is_met(), Some(true));
    }
}
