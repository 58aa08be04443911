use std::path::PathBuf;

use fairway_commands::tasks::{Backlog, ImportOptions, import_backlog};
use fairway_model::text::counted;

use crate::context::{Context, Outcome};
use crate::input::long_text;

#[derive(clap::Args)]
#[command(
    after_help = "It imports the whole file or nothing. Importing again replaces definitions and leaves states alone.\n\nExample:\n  fairway import backlog.yaml"
)]
pub struct Args {
    /// The backlog, or - for standard input
    file: PathBuf,
    /// Also take status, owner, branch and commit, for tasks whose state has never changed
    #[arg(long)]
    state_once: bool,
    /// Why tasks that have started no longer need reviews that the file drops
    #[arg(long, value_parser = long_text, allow_hyphen_values = true)]
    reason: Option<String>,
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let options = ImportOptions { state_once: self.state_once, reason: self.reason };
        let summary = import_backlog(&mut context.writer()?, Backlog::read(&self.file)?, &options)?;
        context.print(&summary, |screen| {
            let (added, updated, unchanged) = (summary.added, summary.updated, summary.unchanged);
            screen.line(format_args!(
                "imported {}: {added} added, {updated} updated, {unchanged} unchanged",
                counted(added + updated + unchanged, "task")
            ));
            screen.warnings(&summary.warnings);
        })
    }
}
