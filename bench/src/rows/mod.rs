//! Times every command, MCP tool, page and API route, on several stores side by side.

mod commands;
mod goals;
mod pages;
mod tokens;
mod tools;

use std::time::{Duration, Instant};

use clap::ValueEnum;
use fairway_bench::stores::{self, Awkward};

use crate::figures::{Column, Engine, Figures, Kind, Shape};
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
    let largest = selection.sizes.iter().copied().max().filter(|&scale| scale > 1);
    let shapes = selection.sizes.iter().map(|&scale| Shape::Scaled(scale)).chain(largest.map(Shape::OpenFixed));
    let mut table = Table::default();
    for engine in selection.engines() {
        let stores = shapes.clone().map(|shape| Store::generate(engine, shape));
        table.measure(selection, &stores.collect::<Result<Vec<_>>>()?);
    }
    print!("{}", table.figures.table());
    Ok([goals::of_sizes(&table.figures), table.failures].concat())
}

/// Every row, on each awkward shape.
pub fn shapes(selection: &Selection) -> Result<Vec<Goal>> {
    let (mut table, engine) = (Table::default(), selection.engines().next().ok_or("Postgres is not running")?);
    for &shape in Awkward::value_variants() {
        table.measure(selection, &[Store::generate(engine, Shape::Awkward(shape))?]);
    }
    print!("{}", table.figures.table());
    Ok(goals::largest_page(&table.figures).into_iter().chain(table.failures).collect())
}

struct Store {
    site: Site,
    column: Column,
}

impl Store {
    fn generate(engine: Engine, shape: Shape) -> Result<Self> {
        eprintln!("    {engine} {shape}");
        let history = if let Shape::Scaled(scale) | Shape::OpenFixed(scale) = shape { scale } else { 1 };
        let site = Site::with_history(engine, history)?;
        match shape {
            Shape::Scaled(scale @ 2..) => site.change(|writer| stores::present(writer, 1..scale))?,
            Shape::Awkward(shape) => site.change(|writer| shape.add(writer, shape.count()))?,
            Shape::Scaled(_) | Shape::OpenFixed(_) => {}
        }
        Ok(Self { site, column: Column { engine, shape } })
    }

    /// Fills in a row's `{task}`, `{track}` and `{n}`.
    fn fill(&self, text: &str, number: u32) -> String {
        let text = text.replace("{task}", self.column.probe()).replace("{track}", stores::TRACK);
        text.replace("{n}", &number.to_string())
    }
}

#[derive(Default)]
struct Table {
    figures: Figures,
    failures: Vec<Goal>,
}

impl Table {
    /// The stores have one engine.
    fn measure(&mut self, selection: &Selection, stores: &[Store]) {
        let mut session = Session { table: self, selection, stores };
        // Reads go first, so that they see the store as it was generated.
        session.reading_commands();
        for rows in [Session::pages, Session::tools, Session::counting_tokens, Session::writing_commands] {
            if let Err(error) = rows(&mut session) {
                session.table.failures.push(Goal::unmeasured(stores[0].column.engine.to_string(), error));
            }
        }
    }
}

struct Session<'a> {
    table: &'a mut Table,
    selection: &'a Selection,
    stores: &'a [Store],
}

/// One thing to time. Without a name it only prepares for the next.
struct Step<T> {
    name: String,
    kind: Kind,
    work: T,
}

/// One step on one store.
#[derive(Clone, Default)]
struct Tally {
    samples: Vec<f64>,
    spent: Duration,
}

impl<'a> Session<'a> {
    /// Each store, with what its steps need.
    fn each_store<S>(&self, prepare: impl Fn(&'a Store) -> Result<S>) -> Result<Vec<(&'a Store, S)>> {
        self.stores.iter().map(|store| Ok((store, prepare(store)?))).collect()
    }

    /// Runs each step on each store in turn, round after round, so that a busy moment falls on all alike. `run` gets a
    /// number that is new in each round. Steps that are `linked` need one another, so none drops out by itself.
    fn rounds<S, T>(
        &mut self,
        stores: &mut [(&Store, S)],
        (steps, linked): (&[Step<T>], bool),
        mut run: impl FnMut(&Store, &mut S, &T, u32) -> Result<f64>,
    ) {
        let selection = self.selection;
        let is_named = |step: &Step<T>| !step.name.is_empty() && selection.has_row(&step.name);
        let is_wanted = |step: &Step<T>| is_named(step) || step.kind == Kind::Peer;
        if !steps.iter().any(is_named) {
            return;
        }
        let whole_allowance: Duration = steps.iter().map(|step| allowance(step.kind)).sum();
        let mut tallies = vec![vec![Tally::default(); steps.len()]; stores.len()];
        for _ in 0..MOST_ROUNDS {
            let goes_on = |tallies: &[Tally]| tallies.iter().map(|it| it.spent).sum::<Duration>() < whole_allowance;
            let numbers: Vec<_> = (stores.iter().zip(&tallies))
                .map(|((store, _), tallies)| (!linked || goes_on(tallies)).then(|| store.site.serial()))
                .collect();
            for (place, step) in steps.iter().enumerate() {
                for (((store, state), tallies), number) in stores.iter_mut().zip(&mut tallies).zip(&numbers) {
                    let (tally, Column { engine, shape }) = (&mut tallies[place], store.column);
                    let is_due = linked || tally.spent < allowance(step.kind) && is_wanted(step);
                    let Some(number) = number.filter(|_| is_due) else { continue };
                    let started = Instant::now();
                    match run(store, state, &step.work, number) {
                        Ok(millis) => tally.samples.push(millis),
                        Err(error) => {
                            self.table.failures.push(Goal::unmeasured(format!("{engine} {shape}"), error));
                            tally.spent = PATIENCE;
                        }
                    }
                    tally.spent += started.elapsed();
                }
            }
        }
        for ((store, _), tallies) in stores.iter().zip(tallies) {
            for (step, tally) in
                steps.iter().zip(tallies).filter(|(step, it)| is_wanted(step) && !it.samples.is_empty())
            {
                self.table.figures.put(&step.name, step.kind, store.column, median(&tally.samples));
            }
        }
    }
}
