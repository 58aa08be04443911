use fairway_model::{Role, TaskId, TrackId, When};
use fairway_queries::{Listing, list_tasks, with_stops};

use crate::context::{Context, Outcome};
use crate::input::in_the_past;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  fairway list --status open --tag auth")]
pub struct Args {
    /// Only these states, or open, finished or ready
    #[arg(long, value_delimiter = ',')]
    status: Vec<String>,
    /// Only tasks for this role, or held by it
    #[arg(long)]
    role: Option<Role>,
    /// Only tasks that can be claimed
    #[arg(long)]
    ready: bool,
    /// Only this task's children
    #[arg(long, value_name = "ID")]
    parent: Option<TaskId>,
    /// Only tasks below this one, at any depth
    #[arg(long = "in", value_name = "ID")]
    within: Option<TaskId>,
    /// Only tasks with all of these tags
    #[arg(long, aliases = ["tags", "label"], value_delimiter = ',', value_name = "TAG,…")]
    tag: Vec<String>,
    /// Only this track's tasks
    #[arg(long)]
    track: Option<TrackId>,
    /// Only tasks at least this urgent, such as P1
    #[arg(long, short, allow_negative_numbers = true)]
    priority: Option<String>,
    /// Only tasks that have changed since then: 2h, 7d or 2027-03-01
    #[arg(long, value_name = "TIME", allow_hyphen_values = true, value_parser = in_the_past)]
    since: Option<When>,
    /// Only tasks that last changed before then
    #[arg(long, alias = "before", value_name = "TIME", allow_hyphen_values = true, value_parser = in_the_past)]
    until: Option<When>,
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let mut reader = context.reader()?;
        let Self { status: statuses, role, ready, parent, within, tag: tags, track, priority, since, until } = self;
        let (config, [since, until]) = (reader.config(), [since, until].map(|when| Some(when?.resolve(reader.now()))));
        let doubt = role.as_ref().and_then(|role| config.doubt(role.as_str()));
        let listing = Listing { statuses, ready, role, parent, within, tags, track, priority, since, until };
        let tasks = reader.consistently(|reader| list_tasks(reader, &listing).and_then(|it| with_stops(reader, it)))?;
        let rows = tasks.iter().map(|listed| (&listed.task, listed.stopped_by.as_slice()));
        context.print(&tasks, |screen| screen.tasks(rows, &config, doubt.as_deref().unwrap_or("no tasks")))
    }
}
