mod add;
mod block;
mod list;
mod settle;

use fairway_model::waits::Settled;

use crate::context::{Context, Outcome};
use crate::siblings;
use crate::siblings::Passed;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
enum Command {
    /// Sleep until there is news that you have not had; it needs no watcher
    Block(block::Args),
    /// Ask to be woken when a condition holds
    Add(Box<add::Args>),
    /// List everything that waits, most urgent first
    #[command(after_help = "Example:\n  fairway wait list --stale")]
    List(list::Args),
    /// Evaluate every wait now, and list them; it writes nothing
    #[command(after_help = "Example:\n  fairway wait tick")]
    Tick(list::Args),
    /// Show the wakes that are due; with --send, deliver them
    Wake(Passed),
    /// Say that you have had the news of waits
    #[command(
        after_help = "A review that is acknowledged still has to be given.\n\nExample:\n  fairway wait ack --task T-1"
    )]
    Ack(settle::Args),
    /// Withdraw waits that were added
    #[command(after_help = "Example:\n  fairway wait cancel --track general")]
    Cancel(settle::Args),
    /// Answer a question, and wake whoever asked it
    Answer(settle::Answer),
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        match self.command {
            Command::Block(args) => args.run(context),
            Command::Add(args) => args.run(context),
            Command::List(args) | Command::Tick(args) => args.run(context),
            Command::Wake(_) => siblings::watcher(),
            Command::Ack(args) => args.run(context, Settled::Acknowledged),
            Command::Cancel(args) => args.run(context, Settled::Cancelled),
            Command::Answer(args) => args.run(context),
        }
    }
}
