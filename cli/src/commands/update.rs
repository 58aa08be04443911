use fairway_commands::tasks::update_task;
use fairway_model::TaskId;

use super::add::Fields;
use crate::context::{Context, Outcome};
use crate::input::long_text;

#[derive(clap::Args)]
#[command(
    after_help = "Fields that you leave out stay. An empty value clears its field, or gives it its default.\n\nExample:\n  fairway update T-1 --priority 1 --tag auth"
)]
pub struct Args {
    id: TaskId,
    #[command(flatten)]
    fields: Fields,
    /// Why a task that has started no longer needs one of its reviews
    #[arg(long, value_parser = long_text, allow_hyphen_values = true)]
    reason: Option<String>,
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let task = update_task(&mut context.writer()?, &self.id, self.fields.into_edit()?, self.reason)?;
        context.print(&task, |screen| screen.line(format_args!("updated {}", task.id)))
    }
}
