use fairway_commands::waits::nudge;
use fairway_model::{Domain, TaskId};

use crate::context::{Context, Outcome};

#[derive(clap::Args)]
#[command(
    after_help = "The watcher delivers it, or the reviewer's own `wait block`. With no route to the reviewer, it fails \
                        and records nothing.\n\nExample:\n  fairway nudge T-1 --domain security"
)]
pub struct Args {
    id: TaskId,
    /// Only this review; without it, each that has no verdict yet
    #[arg(long)]
    domain: Option<Domain>,
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let outcome = nudge(&mut context.writer()?, &self.id, self.domain)?;
        context.print(&outcome, |screen| {
            for asked in &outcome.review_waits {
                let (wait, means) = (&asked.wait, asked.told_by.as_deref().unwrap_or_default());
                screen.state(
                    &wait.wait_id,
                    wait.state.as_str(),
                    format_args!("{} will be asked again by {means}", wait.domain),
                );
            }
            screen.warnings(&outcome.warnings);
        })
    }
}
