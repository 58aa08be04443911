use fairway_commands::tasks::{Updated, update_tasks};
use fairway_model::{TaskId, text};
use fairway_rules::tasks::{Edit, ListChange};

use super::add::Fields;
use crate::context::{Context, Outcome};
use crate::input::{distinct, listed, long_text};

#[derive(clap::Args)]
#[command(
    after_help = "Fields that you leave out stay. An empty value clears its field, or gives it its default.\n\nExample:\n  fairway update T-1 T-2 --priority P1 --add-tag auth"
)]
pub struct Args {
    /// All of them change, or none
    #[arg(required = true, value_delimiter = ',', value_name = "ID")]
    ids: Vec<TaskId>,
    #[command(flatten)]
    fields: Fields,
    /// Wait for these tasks too
    #[arg(long, aliases = ["add-dependencies", "add-dep"], value_name = "ID,…")]
    add_dependency: Option<Vec<String>>,
    /// No longer wait for these
    #[arg(long, aliases = ["remove-dependencies", "remove-dep"], value_name = "ID,…")]
    remove_dependency: Option<Vec<String>>,
    /// Add these tags, and keep the rest
    #[arg(long, aliases = ["add-tags", "add-label"], value_name = "TAG,…")]
    add_tag: Option<Vec<String>>,
    /// Take these tags off
    #[arg(long, aliases = ["remove-tags", "remove-label"], value_name = "TAG,…")]
    remove_tag: Option<Vec<String>>,
    /// Add a criterion, and keep the rest; repeatable
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    add_acceptance: Vec<String>,
    /// Why a task that has started no longer needs a review or a dependency
    #[arg(long, value_parser = long_text, allow_hyphen_values = true)]
    reason: Option<String>,
    /// Taken only to name the command that does this
    #[arg(long, hide = true)]
    status: Option<String>,
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        if let Some(typed) = &self.status {
            return super::status::advise_setting("`update` sets no status", self.ids[0].clone(), typed, context);
        }
        let criteria = self.add_acceptance.into_iter().filter_map(|check| text::given(Some(check)));
        let edit = Edit {
            dependency_changes: ListChange {
                add: listed(self.add_dependency)?.unwrap_or_default(),
                remove: listed(self.remove_dependency)?.unwrap_or_default(),
            },
            tag_changes: ListChange {
                add: listed(self.add_tag)?.unwrap_or_default(),
                remove: listed(self.remove_tag)?.unwrap_or_default(),
            },
            acceptance_changes: ListChange { add: criteria.collect(), remove: Vec::new() },
            ..self.fields.into_edit()?
        };
        let updated = update_tasks(&mut context.writer()?, &distinct(self.ids), &edit, self.reason)?;
        let tasks: Vec<_> = updated.iter().map(|updated| &updated.task).collect();
        context.print_each(&tasks, |screen| {
            for Updated { task, change } in &updated {
                let change = change.as_ref().map(|change| format!(": {change}")).unwrap_or_default();
                screen.line(format_args!("updated {}{change}", task.id));
            }
        })
    }
}
