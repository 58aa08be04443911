use fairway_model::{Role, TaskId};
use fairway_queries::{Listing, list_tasks};

use crate::context::{Context, Outcome};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  fairway ready --as backend")]
pub struct Args {
    /// Only the tasks for this role [default: your own role, if you have one]
    #[arg(long)]
    role: Option<Role>,
    /// Only tasks below this one
    #[arg(long = "in", value_name = "ID")]
    within: Option<TaskId>,
    /// Only tasks at least this urgent, such as P1
    #[arg(long, short, allow_negative_numbers = true)]
    priority: Option<String>,
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let mut reader = context.reader()?;
        let role = self.role.or(context.asker(&mut reader)?.role);
        let whom = role.as_ref().map(|role| format!(" for {role}")).unwrap_or_default();
        let doubt = role.as_ref().and_then(|role| reader.config().doubt(role.as_str()));
        let advice = doubt.as_deref().unwrap_or("`fairway coordinator plan` says what holds work up");
        let listing = Listing { ready: true, role, within: self.within, priority: self.priority, ..Listing::default() };
        let tasks = list_tasks(&mut reader, &listing)?;
        let rows = tasks.iter().map(|task| (task, &[][..]));
        context
            .print(&tasks, |screen| screen.tasks(rows, &reader.config(), &format!("no task is ready{whom}; {advice}")))
    }
}
