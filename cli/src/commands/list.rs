use fairway_model::Role;
use fairway_queries::{Listing, ReadyFilter, list_tasks, ready_tasks};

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
        let doubt = self.role.as_ref().and_then(|role| reader.config().doubt(role.as_str()));
        let tasks = match self.ready {
            true => ready_tasks(&mut reader, &ReadyFilter { role: self.role, ..ReadyFilter::default() })?,
            false => list_tasks(&mut reader, &Listing { statuses: self.status, role: self.role })?,
        };
        context.print(&tasks, |screen| screen.tasks(&tasks, doubt.as_deref().unwrap_or("no tasks")))
    }
}
