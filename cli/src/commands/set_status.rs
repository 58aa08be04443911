use fairway_commands::tasks::{StatusRequest, set_status};
use fairway_model::TaskId;

use crate::context::{Context, Outcome};
use crate::input::{RevisionFlags, long_text};

#[derive(clap::Args)]
#[command(
    after_help = "Closing needs the work reviewed, checked and on the trunk, and its dependencies finished.\n\nExample:\n  fairway set-status T-1 done"
)]
pub struct Args {
    id: TaskId,
    /// By default: todo, in_progress, review, blocked, done or cancelled
    status: String,
    /// Needed for blocked, to cancel another's task, and with --force
    #[arg(long, value_parser = long_text, allow_hyphen_values = true)]
    reason: Option<String>,
    #[command(flatten)]
    revision: RevisionFlags,
    /// Move a task that is finished
    #[arg(long)]
    reopen: bool,
    /// Close it although gates are not met; reports show it
    #[arg(long)]
    force: bool,
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let Self { id, status, reason, revision, reopen, force } = self;
        let change = set_status(
            &mut context.writer()?,
            &id,
            StatusRequest { status, reason, revision: revision.into(), reopen, force },
        )?;
        context.print(&change, |screen| {
            screen.line(format_args!("status {id} {}", change.task.status));
            screen.warnings(&change.warnings);
        })
    }
}
