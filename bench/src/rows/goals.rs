//! The goals that follow from the table of every row.

use super::commands::{SHELL_INSERT, SHELL_READ};
use super::pages::LARGEST_PAGE;
use crate::figures::{Column, Engine, Figures, Kind, Shape};
use crate::goals::{Bound, Goal, worst};

/// A tenth of the least that the Go Fairway's owners report for their board, on hardware that they do not state.
const PAGE_MILLIS: f64 = 5.5;

fn rows_of<'a>(figures: &'a Figures, kinds: &[Kind]) -> Vec<&'a str> {
    figures.rows.iter().filter(|(_, kind)| kinds.contains(kind)).map(|(row, _)| row.as_str()).collect()
}

/// The worst of the rows in any of the columns. `beside` gives the other figure's name, row and column.
fn judge<'a>(
    figures: &Figures,
    work: &str,
    (rows, columns): (&[&'a str], &[Column]),
    beside: impl Fn(&'a str, Column) -> (&'a str, &'a str, Column),
    most: f64,
) -> Option<Goal> {
    let cells = columns.iter().flat_map(|&column| rows.iter().map(move |&row| (row, column)));
    let goals = cells.filter_map(|(row, column)| {
        let (name, their_row, their_column) = beside(row, column);
        let ours = Goal::new(format!("{row}, {} {}", column.engine, column.shape), figures.get(row, column)?, "ms");
        Some(ours.beside(name, figures.get(their_row, their_column)?, Bound::Within(most)))
    });
    worst(work, goals)
}

pub fn of_sizes(figures: &Figures) -> Vec<Goal> {
    let columns = |wanted: &dyn Fn(Shape) -> bool| -> Vec<Column> {
        figures.columns.iter().copied().filter(|column| wanted(column.shape)).collect()
    };
    let scaled = columns(&|shape| matches!(shape, Shape::Scaled(_)));
    let aged = columns(&|shape| matches!(shape, Shape::OpenFixed(_)));
    let largest = columns(
        &|shape| matches!(shape, Shape::Scaled(scale) if aged.iter().any(|old| old.shape == Shape::OpenFixed(scale))),
    );
    let of = |kinds: &[Kind]| rows_of(figures, kinds);
    let level = |work, rows: &[&str], columns: &[Column], peer: &'static str, most| {
        judge(figures, work, (rows, columns), |_, column| (peer, peer, column), most)
    };
    let growth = |work, rows: &[&str], columns: &[Column], most| {
        judge(
            figures,
            work,
            (rows, columns),
            |row, column| ("at 1x", row, Column { shape: Shape::Scaled(1), ..column }),
            most,
        )
    };
    let own = [of(&[Kind::OneAgent]), vec!["MCP `remember`", "`search probe`"]].concat();
    let open_work = [vec!["`memory packet`"], of(&[Kind::Overview, Kind::Page, Kind::StartUp])];
    let others = of(&[Kind::WeekReport, Kind::OneAgent, Kind::OpenWork, Kind::Tool, Kind::Route]);
    let known = Column { engine: Engine::Sqlite, shape: Shape::Scaled(1) };
    let page = |row: &str| Some(Goal::new(row, figures.get(row, known)?, "ms").at_most(PAGE_MILLIS));
    let goals = [
        level("Read one task", &of(&[Kind::TaskRead]), &scaled, SHELL_READ, 2.0),
        level("Write to one task", &of(&[Kind::TaskWrite]), &scaled, SHELL_INSERT, 2.0),
        level("Hooks, `wait block`, memory and a rare word", &own, &largest, "`task-detail`", 3.0),
        growth("One task, as the store grows", &of(&[Kind::TaskRead, Kind::TaskWrite]), &largest, 1.5),
        growth("Plan, waits, pages and start-up, as history grows", &open_work.concat(), &aged, 1.5),
        growth("A week's report and every other row, as history grows", &others, &aged, 2.0),
        worst("Each page at 1x, uncached", of(&[Kind::Page]).into_iter().filter_map(page)),
        largest_page(figures),
    ];
    goals.into_iter().flatten().collect()
}

pub fn largest_page(figures: &Figures) -> Option<Goal> {
    let size = |&column: &Column| {
        Some(Goal::new(column.shape.to_string(), figures.get(LARGEST_PAGE, column)?, "KB").at_most(100.0))
    };
    worst("The largest first page, compressed", figures.columns.iter().filter_map(size))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::goals::tables;

    #[test]
    fn one_slow_row_misses_the_goal_for_all() {
        let mut figures = Figures::default();
        let column = Column { engine: Engine::Sqlite, shape: Shape::Scaled(10) };
        figures.put(SHELL_READ, Kind::Peer, column, 2.0);
        figures.put("`why`", Kind::TaskRead, column, 4.0);
        assert!(tables("sizes", &of_sizes(&figures)).ends_with("| at most 2x | met |\n"));
        figures.put("`log`", Kind::TaskRead, column, 4.2);
        let table = tables("sizes", &of_sizes(&figures));
        assert!(table.contains("(1 of 2 miss; worst: `log`, SQLite 10x) | 4.2 ms |"), "{table}");
        assert!(table.contains("| 2.10x | at most 2x | **missed** |"), "{table}");
    }
}
