use fairway_model::{Error, NextStep, TaskId};

use super::{attention, why};
use crate::context::{Context, Outcome};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  fairway status")]
pub struct Args {
    /// One task, as `why` explains it [default: the whole project]
    id: Option<TaskId>,
    #[arg(hide = true)]
    new_status: Option<String>,
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        match (self.id, self.new_status) {
            (Some(task), Some(typed)) => advise_setting("`status` only shows", task, &typed, context),
            (Some(id), None) => why::Args::now(id).run(context),
            (None, _) => context.project().and_then(|_| attention(context)),
        }
    }
}

/// For a command that was taken for `set-status`.
pub(super) fn advise_setting(refusal: &str, task: TaskId, typed: &str, context: &Context) -> Outcome {
    let step = NextStep::SetStatus { task, status: context.project()?.config.states.named(typed)? };
    Err(Error::usage(format!("{refusal}, and changed nothing")).advise("move a task with {}", [step]))
}
