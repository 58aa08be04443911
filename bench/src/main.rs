//! Fairway's benchmark: times the release binaries beside their peers, and says which goals are met.

mod contests;
mod figures;
mod goals;
mod rows;
mod site;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use clap::{Parser, ValueEnum};
use fairway_bench::stores::{self, Awkward};
use fairway_bench::{Result, machine, process};

use contests::Contest;
use figures::{Column, Engine, Figures, Shape};
use goals::Goal;
use site::Site;

/// `--update` replaces what lies between these.
const MARKS: [&str; 2] = ["<!-- make bench: begin -->\n", "<!-- make bench: end -->\n"];

/// Times Fairway's binaries, which must be beside this one, and prints Markdown
#[derive(Parser)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    selection: Selection,
    /// Also write the result into this page, in place of the last one
    #[arg(long, value_name = "FILE")]
    update: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make a folder a project with a generated store
    Store {
        folder: PathBuf,
        /// How many times the largest known store
        #[arg(long, default_value_t = 1)]
        scale: u32,
        /// Grow only the finished history
        #[arg(long)]
        open_fixed: bool,
        /// Add a shape that real stores do not have
        #[arg(long)]
        shape: Option<Awkward>,
    },
}

#[derive(clap::Args)]
pub struct Selection {
    /// What to run [default: all]
    #[arg(long, value_delimiter = ',')]
    parts: Vec<Part>,
    /// The stores, in multiples of the largest known one
    #[arg(long, value_delimiter = ',', default_value = "1,10,100")]
    sizes: Vec<u32>,
    /// Postgres needs FAIRWAY_TEST_POSTGRES, which tests/with-postgres sets
    #[arg(long, value_delimiter = ',', default_value = "sqlite,postgres")]
    engines: Vec<Engine>,
    /// Only rows whose name holds one of these
    #[arg(long, value_delimiter = ',', value_name = "WORDS")]
    rows: Vec<String>,
    /// Run the commands that read the whole store above 10x too, which takes minutes
    #[arg(long)]
    thorough: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Every command, tool and page, at each size
    Sizes,
    /// The same on the awkward shapes
    Shapes,
    Taskwarrior,
    Wakes,
    Latency,
    Streams,
    Idle,
    Writers,
    Adopt,
    Import,
    Packet,
    Forge,
}

impl Selection {
    pub fn has_row(&self, name: &str) -> bool {
        self.rows.is_empty() || self.rows.iter().any(|words| name.contains(words))
    }

    fn engines(&self) -> impl Iterator<Item = Engine> {
        let served = std::env::var_os("FAIRWAY_TEST_POSTGRES").is_some();
        self.engines.iter().copied().filter(move |&engine| served || engine == Engine::Sqlite)
    }
}

pub struct Bench {
    pub selection: Selection,
    pub figures: Figures,
    pub goals: Vec<Goal>,
    /// What could not be measured.
    pub failures: Vec<String>,
}

impl Bench {
    fn sizes(&mut self) -> Result<()> {
        for engine in self.selection.engines().collect::<Vec<_>>() {
            for scale in self.selection.sizes.clone() {
                let site = Site::with_history(engine, scale)?;
                if scale > 1 {
                    if Some(&scale) == self.selection.sizes.iter().max() {
                        rows::measure(self, &site, Column { engine, shape: Shape::OpenFixed(scale) })?;
                    }
                    site.change(|writer| stores::present(writer, 1..scale))?;
                }
                rows::measure(self, &site, Column { engine, shape: Shape::Scaled(scale) })?;
            }
        }
        Ok(())
    }

    fn shapes(&mut self) -> Result<()> {
        let engine = self.selection.engines().next().ok_or("Postgres is not running")?;
        Awkward::value_variants().iter().try_for_each(|&shape| {
            let site = Site::with_history(engine, 1)?;
            site.change(|writer| shape.add(writer, shape.count()))?;
            rows::measure(self, &site, Column { engine, shape: Shape::Awkward(shape) })
        })
    }

    fn run(&mut self, part: Part) -> Result<()> {
        let contest: Contest = match part {
            Part::Sizes => return self.sizes(),
            Part::Shapes => return self.shapes(),
            Part::Taskwarrior => contests::taskwarrior,
            Part::Wakes => contests::wakes,
            Part::Latency => contests::latency,
            Part::Streams => contests::streams,
            Part::Idle => contests::idle,
            Part::Writers => contests::writers,
            Part::Packet => contests::packet,
            Part::Forge => contests::forge,
            Part::Adopt => contests::adopt,
            Part::Import => contests::import,
        };
        contest(&self.selection).map(|goals| self.goals.extend(goals))
    }
}

fn benchmark(selection: Selection, page: Option<&Path>) -> Result<bool> {
    machine::prepare()?;
    let (started, heading) = (Instant::now(), machine::describe());
    let parts = if selection.parts.is_empty() { Part::value_variants().into() } else { selection.parts.clone() };
    let mut bench = Bench { selection, figures: Figures::default(), goals: Vec::new(), failures: Vec::new() };
    for part in parts {
        let name = part.to_possible_value().ok_or("a part has no name")?.get_name().to_owned();
        eprintln!("{:>4} s  {name}", started.elapsed().as_secs());
        if let Err(error) = bench.run(part) {
            bench.failures.push(format!("{name}: {error}"));
        }
    }
    let goals = [goals::of_rows(&bench.figures), bench.goals].concat();
    let failures: String = bench.failures.iter().map(|failure| format!("- Not measured: {failure}\n")).collect();
    let (seconds, goals, figures) = (started.elapsed().as_secs(), goals::table(&goals), bench.figures.table());
    let report = format!("{heading}- The run took {seconds} s.\n{failures}\n### Goals\n\n{goals}{figures}");
    print!("{report}");
    if let Some(page) = page {
        let text = std::fs::read_to_string(page)?;
        let parts = text.split_once(MARKS[0]).zip(text.split_once(MARKS[1]));
        let ((before, _), (_, after)) = parts.ok_or_else(|| format!("{} lacks the marks {MARKS:?}", page.display()))?;
        std::fs::write(page, [before, MARKS[0], &report, MARKS[1], after].concat())?;
    }
    Ok(bench.failures.is_empty())
}

fn write_store(folder: &Path, scale: u32, open_fixed: bool, shape: Option<Awkward>) -> Result<()> {
    let mut writer = stores::create(&std::path::absolute(folder)?, None)?;
    if writer.head()? > 0 {
        return Err(format!("{} has a store already", folder.display()).into());
    }
    stores::archive(&mut writer, 0..scale)?;
    stores::present(&mut writer, 0..if open_fixed { 1 } else { scale })?;
    Ok(shape.map_or(Ok(()), |shape| shape.add(&mut writer, shape.count()))?)
}

/// A missed goal is a result. Only what could not be measured is a failure.
fn main() -> Result<ExitCode> {
    let Cli { command, selection, update } = Cli::parse();
    let whole = match command {
        Some(Command::Store { folder, scale, open_fixed, shape }) => {
            write_store(&folder, scale, open_fixed, shape).map(|()| true)?
        }
        None => benchmark(selection, update.as_deref())?,
    };
    Ok(if whole { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
