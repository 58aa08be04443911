//! Times every command, MCP tool, page and API route on one store.

mod commands;
mod goals;
mod pages;
mod tokens;
mod tools;

use std::time::{Duration, Instant};

use clap::ValueEnum;
use fairway_bench::stores::{self, Awkward};

use crate::figures::{Column, Figures, Kind, Shape};
use crate::goals::Goal;
use crate::process::{PATIENCE, median};
use crate::site::Site;
use crate::{Result, Selection};

const MOST_ROUNDS: usize = 31;

/// How long a row is repeated for. One that no goal judges can be rougher.
fn allowance(kind: Kind) -> Duration {
    Duration::from_millis(match kind {
        Kind::OpenWork | Kind::WholeStore | Kind::Tool | Kind::Route | Kind::Size => 30,
        Kind::Peer | Kind::TaskRead | Kind::TaskWrite | Kind::OneAgent | Kind::Page => 100,
        Kind::Overview | Kind::WeekReport | Kind::StartUp => 150,
    })
}

/// Every row, at each size.
pub fn sizes(selection: &Selection) -> Result<Vec<Goal>> {
    let mut table = Table::default();
    for engine in selection.engines() {
        for &scale in &selection.sizes {
            let site = Site::with_history(engine, scale)?;
            if scale > 1 {
                if Some(&scale) == selection.sizes.iter().max() {
                    table.measure(selection, &site, Column { engine, shape: Shape::OpenFixed(scale) });
                }
                site.change(|writer| stores::present(writer, 1..scale))?;
            }
            table.measure(selection, &site, Column { engine, shape: Shape::Scaled(scale) });
        }
    }
    print!("{}", table.figures.table());
    Ok([goals::of_sizes(&table.figures), table.failures].concat())
}

/// Every row, on each awkward shape.
pub fn shapes(selection: &Selection) -> Result<Vec<Goal>> {
    let (mut table, engine) = (Table::default(), selection.engines().next().ok_or("Postgres is not running")?);
    for &shape in Awkward::value_variants() {
        let site = Site::with_history(engine, 1)?;
        site.change(|writer| shape.add(writer, shape.count()))?;
        table.measure(selection, &site, Column { engine, shape: Shape::Awkward(shape) });
    }
    print!("{}", table.figures.table());
    Ok(goals::largest_page(&table.figures).into_iter().chain(table.failures).collect())
}

#[derive(Default)]
struct Table {
    figures: Figures,
    failures: Vec<Goal>,
}

impl Table {
    fn measure(&mut self, selection: &Selection, site: &Site, column: Column) {
        eprintln!("    {} {}", column.engine, column.shape);
        let mut session = Session { table: self, selection, site, column };
        // Reads go first, so that they see the store as it was generated.
        session.reading_commands();
        for rows in [Session::pages, Session::tools, Session::counting_tokens, Session::writing_commands] {
            if let Err(error) = rows(&mut session) {
                session.fail(error);
            }
        }
    }
}

struct Session<'a> {
    table: &'a mut Table,
    selection: &'a Selection,
    site: &'a Site,
    column: Column,
}

/// One thing to time. Without a name it only prepares for the next.
struct Step<T> {
    name: String,
    kind: Kind,
    work: T,
}

impl Session<'_> {
    fn fail(&mut self, why: impl std::fmt::Display) {
        self.table.failures.push(Goal::unmeasured(format!("{} {}", self.column.engine, self.column.shape), why));
    }

    /// Runs the steps in turn, round after round, so that a busy moment falls on all alike. `run` gets a number
    /// that is new in each round. Steps that are `linked` need one another, so none drops out by itself.
    fn rounds<T>(&mut self, steps: &[Step<T>], linked: bool, mut run: impl FnMut(&T, u32) -> Result<f64>) {
        let selection = self.selection;
        let wanted = |step: &Step<T>| !step.name.is_empty() && selection.has_row(&step.name);
        if !steps.iter().any(wanted) {
            return;
        }
        let mut tallies: Vec<_> = steps.iter().map(|_| (Vec::new(), Duration::ZERO)).collect();
        for _ in 0..MOST_ROUNDS {
            let number = self.site.serial();
            for (step, (samples, spent)) in steps.iter().zip(&mut tallies) {
                if !linked && (*spent >= allowance(step.kind) || !wanted(step) && step.kind != Kind::Peer) {
                    continue;
                }
                let started = Instant::now();
                match run(&step.work, number) {
                    Ok(millis) => (samples.push(millis), *spent += started.elapsed()),
                    Err(error) => (self.fail(error), *spent = PATIENCE),
                };
            }
            if linked
                && tallies.iter().map(|(_, spent)| *spent).sum::<Duration>()
                    >= steps.iter().map(|step| allowance(step.kind)).sum()
            {
                break;
            }
        }
        for (step, (samples, _)) in steps.iter().zip(tallies) {
            if !samples.is_empty() && (wanted(step) || step.kind == Kind::Peer) {
                self.table.figures.put(&step.name, step.kind, self.column, median(&samples));
            }
        }
    }

    /// Fills in a row's `{task}`, `{track}` and `{n}`.
    fn filler(&self) -> impl Fn(&str, u32) -> String + use<> {
        let probe = self.column.probe();
        move |text, number| {
            let text = text.replace("{task}", probe).replace("{track}", fairway_bench::stores::TRACK);
            text.replace("{n}", &number.to_string())
        }
    }
}
