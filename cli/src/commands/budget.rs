use fairway_commands::budget::renew_budget;
use fairway_model::TaskId;
use fairway_rules::budget::{BudgetRow, list_budgets};
use fairway_store::Scope;

use crate::context::{Context, Outcome};
use crate::output::Screen;

#[derive(clap::Args)]
#[command(after_help = "Set the limits under [budget] in the config.\n\nExample:\n  fairway budget")]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Count a budget from now, so that held starts and wakes go
    #[command(after_help = "Example:\n  fairway budget renew --task T-1")]
    Renew {
        /// This task's budget; without it, the day's
        #[arg(long, value_name = "ID")]
        task: Option<TaskId>,
    },
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        if let Some(Command::Renew { task }) = self.command {
            let row = renew_budget(&mut context.writer()?, task.as_ref())?;
            return context.print(&row, |screen| budget(screen, &row));
        }
        let snapshot = context.reader()?.snapshot(Scope::Open, None)?;
        let (rows, limits) = (list_budgets(snapshot.view()), &snapshot.config.budget);
        context.print(&rows, |screen| {
            rows.iter().for_each(|row| budget(screen, row));
            if rows.is_empty() {
                screen.nothing(match limits.task_tokens.is_some() || limits.task_cost.is_some() {
                    true => "no unfinished task has used any of its budget",
                    false => "there is no budget; set task_tokens, task_cost, day_tokens or day_cost under [budget]",
                });
            }
        })
    }
}

pub(super) fn budget(screen: &mut Screen, row: &BudgetRow) {
    let name = row.task_id.as_ref().map_or("today", TaskId::as_str);
    screen.state(name, if row.stop.is_some() { "blocked" } else { "within" }, row.standing());
    if let Some(stop) = &row.stop {
        screen.line(format_args!("  {}; {}, or:", stop.reason, stop.edit));
        screen.command(Some(&stop.command));
    }
}
