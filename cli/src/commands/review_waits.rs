use fairway_model::TaskId;
use fairway_rules::explain::Asker;
use fairway_rules::waits::{ReviewWaitFilter, list_review_waits};
use fairway_store::Scope;

use crate::context::{Context, Outcome};
use crate::input::At;
use crate::siblings;
use crate::siblings::Passed;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List one row per task and review domain
    List(List),
    /// Show the wakes that reviews have made due; with --send, deliver them
    Wake(Passed),
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  fairway review-waits list --blocking")]
struct List {
    /// Only this task, finished or not
    #[arg(long, value_name = "ID")]
    task: Option<TaskId>,
    /// Only waits that stop a merge
    #[arg(long)]
    blocking: bool,
    /// Only waits past their expected response
    #[arg(long)]
    stale: bool,
    /// Finished tasks too
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    at: At,
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let Command::List(List { task, blocking, stale, all, at }) = self.command else { return siblings::watcher() };
        let mut reader = context.reader()?;
        let snapshot = reader.snapshot(Scope::of_listing(task.as_ref(), all), at.resolve(&reader))?;
        let mut waits = list_review_waits(snapshot.view(), &ReviewWaitFilter { task, all, blocking, stale });
        let asker = Asker { view: snapshot.view(), caller: &context.asker(&mut reader)? };
        waits.iter_mut().for_each(|wait| asker.tailor_review(wait));
        context.print(&waits, |screen| {
            waits.iter().for_each(|wait| screen.review_wait(wait, snapshot.now));
            if waits.is_empty() {
                screen.nothing("no review waits");
            }
        })
    }
}
