use fairway_shared::Role;
use fairway_shared::tasks::{Listing, ReadyFilter};

use crate::context::{Context, Outcome};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  fairway list --status in_progress,review")]
pub struct Args {
    /// Only these states
    #[arg(long, value_delimiter = ',', conflicts_with = "ready")]
    status: Vec<String>,
    /// Only tasks of this role, or held by it
    #[arg(long)]
    role: Option<Role>,
    /// Only tasks that can be claimed
    #[arg(long)]
    ready: bool,
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let mut reader = context.reader()?;
        let tasks = match self.ready {
            true => reader.ready_tasks(&ReadyFilter { role: self.role, ..ReadyFilter::default() })?,
            false => reader.list_tasks(&Listing { statuses: self.status, role: self.role })?,
        };
        context.print(&tasks, |screen| screen.tasks(&tasks, "no tasks"))
    }
}
