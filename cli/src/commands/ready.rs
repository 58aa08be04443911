use fairway_model::{Role, TaskId};
use fairway_queries::{ReadyFilter, ready_tasks};

use crate::context::{Context, Outcome};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  fairway ready --as backend")]
pub struct Args {
    /// Only this role's tasks [default: your own role, if you have one]
    #[arg(long)]
    role: Option<Role>,
    /// Only tasks below this one
    #[arg(long = "in", value_name = "ID")]
    within: Option<TaskId>,
    /// Only tasks at least this urgent
    #[arg(long, value_name = "RANK")]
    priority: Option<i64>,
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let mut reader = context.reader()?;
        let role = self.role.or(context.asker(&mut reader)?.role);
        let whom = role.as_ref().map(|role| format!(" for {role}")).unwrap_or_default();
        let doubt = role.as_ref().and_then(|role| reader.config().doubt(role.as_str()));
        let advice = doubt.as_deref().unwrap_or("`fairway coordinator plan` says what holds work up");
        let tasks = ready_tasks(&mut reader, &ReadyFilter { role, within: self.within, priority: self.priority })?;
        context.print(&tasks, |screen| screen.tasks(&tasks, &format!("no task is ready{whom}; {advice}")))
    }
}
