use fairway_model::{Result, Role};
use fairway_queries::{Listing, ReadyFilter, list_tasks, ready_tasks};

use crate::context::{Context, Outcome};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  fairway list --status in_progress,review")]
pub struct Args {
    /// Only these states
    #[arg(long, value_delimiter = ',')]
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
        let states = &reader.config().states;
        let statuses =
            self.status.iter().filter(|_| self.ready).map(|typed| states.named(typed)).collect::<Result<Vec<_>>>()?;
        let mut tasks = match self.ready {
            true => ready_tasks(&mut reader, &ReadyFilter { role: self.role, ..ReadyFilter::default() })?,
            false => list_tasks(&mut reader, &Listing { statuses: self.status, role: self.role })?,
        };
        tasks.retain(|task| statuses.is_empty() || statuses.contains(&task.status));
        context.print(&tasks, |screen| screen.tasks(&tasks, doubt.as_deref().unwrap_or("no tasks")))
    }
}
