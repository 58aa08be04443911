use fairway_commands::tasks::{ClaimRequest, claim_task};
use fairway_model::TaskId;

use crate::context::{Context, Outcome};
use crate::input::long_text;

#[derive(clap::Args)]
#[command(
    after_help = "Of several who claim one task, one wins, and the others exit 4.\n\nExample:\n  fairway claim --next --as backend"
)]
pub struct Args {
    #[arg(required_unless_present_any = ["next", "within"], conflicts_with_all = ["next", "within"])]
    id: Option<TaskId>,
    /// Take the best ready task for your role
    #[arg(long)]
    next: bool,
    /// Take the best ready task below this one
    #[arg(long = "in", value_name = "ID")]
    within: Option<TaskId>,
    /// The branch that the work is on [default: the one that you are on]
    #[arg(long)]
    branch: Option<String>,
    /// Take it from whoever has it
    #[arg(long, requires = "id")]
    take_over: bool,
    /// Why you take it over
    #[arg(long, value_parser = long_text, allow_hyphen_values = true)]
    reason: Option<String>,
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let Self { id, within, branch, take_over, reason, next: _ } = self;
        let (task, step) = claim_task(
            &mut context.writer()?,
            ClaimRequest { id, within, branch, take_over, only_if_abandoned: false, reason },
        )?;
        let printed = context.print(&task, |screen| screen.line(format_args!("claimed {}", task.id)));
        context.advise(step.as_ref());
        printed
    }
}
