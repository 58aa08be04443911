//! Times every command, MCP tool, page and API route on one store.

mod commands;
mod pages;
mod tokens;
mod tools;

use std::time::{Duration, Instant};

pub use commands::{SHELL_INSERT, SHELL_READ};
pub use pages::LARGEST_PAGE;

use crate::figures::{Column, Kind};
use crate::process::median;
use crate::site::Site;
use crate::{Bench, Result};

const MOST_ROUNDS: usize = 31;
/// How long a row is repeated for.
const PER_ROW: Duration = Duration::from_millis(100);

pub fn measure(bench: &mut Bench, site: &Site, column: Column) -> Result<()> {
    eprintln!("        {} {}", column.engine, column.shape);
    let mut session = Session { bench, site, column };
    // Reads go first, so that they see the store as it was generated.
    session.reading_commands();
    session.pages()?;
    session.tools()?;
    session.counting_tokens()?;
    session.writing_commands()
}

struct Session<'a> {
    bench: &'a mut Bench,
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
    /// Runs the steps in turn, round after round, so that a busy moment falls on all alike. `run` gets a number
    /// that is new in each round. Steps that are `linked` need one another, so none drops out by itself.
    fn rounds<T>(&mut self, steps: &[Step<T>], linked: bool, mut run: impl FnMut(&T, u32) -> Result<f64>) {
        let wanted = |step: &Step<T>| !step.name.is_empty() && self.bench.selection.has_row(&step.name);
        if !steps.iter().any(wanted) {
            return;
        }
        let mut tallies: Vec<_> = steps.iter().map(|_| (Vec::new(), Duration::ZERO)).collect();
        for _ in 0..MOST_ROUNDS {
            let number = self.site.serial();
            for (step, (samples, spent)) in steps.iter().zip(&mut tallies) {
                if !linked && (*spent >= PER_ROW || !wanted(step) && step.kind != Kind::Peer) {
                    continue;
                }
                let started = Instant::now();
                match run(&step.work, number) {
                    Ok(millis) => (samples.push(millis), *spent += started.elapsed()),
                    Err(error) => {
                        let Column { engine, shape } = self.column;
                        (self.bench.failures.push(format!("{engine} {shape}: {error}")), *spent = PER_ROW * 1000)
                    }
                };
            }
            if linked && tallies.iter().map(|(_, spent)| *spent).sum::<Duration>() >= PER_ROW * steps.len() as u32 {
                break;
            }
        }
        for (step, (samples, _)) in steps.iter().zip(tallies) {
            if !samples.is_empty() && (wanted(step) || step.kind == Kind::Peer) {
                self.bench.figures.put(&step.name, step.kind, self.column, median(&samples));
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
