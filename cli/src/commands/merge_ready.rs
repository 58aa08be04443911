use fairway_commands::tasks::merge_ready;
use fairway_model::TaskId;

use crate::context::{Context, Outcome};
use crate::input::RevisionFlags;

#[derive(clap::Args)]
#[command(
    after_help = "It exits 1 unless the task's content meets every gate that comes before the merge. It merges nothing.\n\nExample:\n  fairway merge-ready T-1"
)]
pub struct Args {
    id: TaskId,
    #[command(flatten)]
    revision: RevisionFlags,
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let readiness = merge_ready(&mut context.writer()?, &self.id, &self.revision.into())?;
        context.report(readiness.ok, &readiness, |screen| {
            screen.line(format_args!("merge_ready: {}", readiness.ok));
            for gate in &readiness.gates {
                screen.state(
                    &gate.name,
                    if gate.ok {
                        "met"
                    } else if gate.blocking {
                        "unmet"
                    } else {
                        "advisory"
                    },
                    &gate.detail,
                );
                screen.step(gate.suggested_command.as_ref());
            }
            if let Some(next) = &readiness.next {
                screen.field("next", next);
                screen.step(readiness.suggested_command.as_ref());
            }
            screen.optional("then", readiness.suggested_command.as_ref().and_then(|step| step.sequel(&self.id)));
            let said_above = |warning: &&String| readiness.gates.iter().any(|gate| gate.detail == **warning);
            screen.warnings(&readiness.warnings.iter().filter(|warning| !said_above(warning)).collect::<Vec<_>>());
        })
    }
}
