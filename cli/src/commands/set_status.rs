use fairway_commands::tasks::{StatusRequest, set_statuses};
use fairway_model::{Status, TaskId};

use crate::context::{Context, Outcome};
use crate::input::{RevisionFlags, distinct, long_text};

#[derive(clap::Args)]
#[command(
    after_help = "Closing needs the work reviewed, checked and on the trunk, and its dependencies and children finished.\n\nExample:\n  fairway set-status T-1 done"
)]
pub struct Args {
    /// All of them move, or none
    #[arg(required = true, value_delimiter = ',', value_name = "ID")]
    ids: Vec<TaskId>,
    /// By default: todo, in_progress, review, blocked, done or cancelled
    status: String,
    #[command(flatten)]
    how: How,
}

#[derive(clap::Args)]
#[command(after_help = "It passes the same gates as `set-status ID done`.\n\nExample:\n  fairway done T-1")]
pub struct Done {
    /// All of them close, or none
    #[arg(required = true, value_delimiter = ',', value_name = "ID")]
    ids: Vec<TaskId>,
    #[command(flatten)]
    how: How,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  fairway cancel T-1 T-2 --reason \"Out of scope\"")]
pub struct Cancel {
    /// All of them are cancelled, or none
    #[arg(required = true, value_delimiter = ',', value_name = "ID")]
    ids: Vec<TaskId>,
    #[command(flatten)]
    how: How,
}

#[derive(clap::Args)]
pub struct How {
    /// Needed for blocked, to cancel another's task, and with --force
    #[arg(long, value_parser = long_text, allow_hyphen_values = true)]
    reason: Option<String>,
    #[command(flatten)]
    revision: RevisionFlags,
    /// Move a task that is finished
    #[arg(long)]
    reopen: bool,
    /// For a person: close it although gates are not met; reports show it
    #[arg(long)]
    force: bool,
}

impl How {
    /// With no status, it closes them.
    fn run(self, context: &Context, ids: Vec<TaskId>, status: Option<String>) -> Outcome {
        let (Self { reason, revision, reopen, force }, mut writer) = (self, context.writer()?);
        let status = status.unwrap_or_else(|| writer.config().states.closing().to_string());
        let request = StatusRequest { status, reason, revision: revision.into(), reopen, force };
        let changes = set_statuses(&mut writer, &distinct(ids), &request)?;
        context.print_each(&changes, |screen| {
            for change in &changes {
                screen.line(format_args!("status {} {}", change.task.id, change.task.status));
                screen.warnings(&change.warnings);
            }
        })
    }
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        self.how.run(context, self.ids, Some(self.status))
    }
}

impl Done {
    pub fn run(self, context: &Context) -> Outcome {
        self.how.run(context, self.ids, None)
    }
}

impl Cancel {
    pub fn run(self, context: &Context) -> Outcome {
        self.how.run(context, self.ids, Some(Status::CANCELLED.into()))
    }
}
