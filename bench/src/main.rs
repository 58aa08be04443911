//! Fairway's benchmark: times the release binaries beside their peers, and says which goals are met.

mod contests;
mod figures;
mod goals;
mod page;
mod parts;
mod rows;
mod scratch;
mod selection;
mod site;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use fairway_bench::stores::{self, Awkward};
use fairway_bench::{Result, machine, process};

use selection::Selection;

/// Times Fairway's binaries, which must be beside this one or in FAIRWAY_BINARIES, and prints Markdown
#[derive(Parser)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    selection: Selection,
    /// Also write the goals of the parts that ran into this page, in place of their last figures
    #[arg(long, value_name = "FILE", conflicts_with = "rows")]
    update: Option<PathBuf>,
    /// Run one part in this process, as the benchmark has each of its children do
    #[arg(long, hide = true)]
    alone: Option<String>,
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

/// Whether everything was measured.
fn benchmark(selection: &Selection, page: Option<&Path>) -> Result<bool> {
    let (started, machine, mut sections) = (Instant::now(), machine::describe(), Vec::new());
    let file = fairway_tests::repository().join("target/bench.md");
    let with_goals = |page, sections: &[_]| page::updated(&std::fs::read_to_string(page)?, &machine, sections);
    // A page that cannot take the figures is refused before they are measured.
    page.map(|page| with_goals(page, &[])).transpose()?;
    let mut report = machine.clone();
    print!("{report}");
    for name in selection.parts() {
        let section = parts::run(name, selection.time_limit())?;
        print!("{}", section.text);
        report += &section.text;
        std::fs::write(&file, &report)?;
        sections.push(section);
    }
    eprintln!("The run took {} s. Its tables are in {}", started.elapsed().as_secs(), file.display());
    if let Some(page) = page {
        std::fs::write(page, with_goals(page, &sections)?)?;
    }
    Ok(sections.iter().all(|section| section.whole))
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
    let Cli { command, selection, update, alone } = Cli::parse();
    let whole = match (command, alone) {
        (Some(Command::Store { folder, scale, open_fixed, shape }), _) => {
            write_store(&folder, scale, open_fixed, shape).map(|()| true)?
        }
        (None, Some(name)) => parts::run_here(&name, &selection)?,
        (None, None) => benchmark(&selection, update.as_deref())?,
    };
    Ok(if whole { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
