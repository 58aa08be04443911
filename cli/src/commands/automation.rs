use std::num::NonZeroUsize;

use fairway_rules::reports::{DEFAULT_THRESHOLD, automation_candidates};

use crate::context::{Context, Outcome};
use crate::output::report::{FormatFlag, PeriodFlags};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List work that was repeated by hand, and what could do it instead
    #[command(after_help = "Example:\n  fairway automation candidates --since 30d")]
    Candidates {
        #[command(flatten)]
        period: PeriodFlags,
        /// How often something must have been done [default: 3]
        #[arg(long, value_name = "COUNT", allow_negative_numbers = true)]
        threshold: Option<NonZeroUsize>,
        #[command(flatten)]
        format: FormatFlag,
    },
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let Command::Candidates { period, threshold, format } = self.command;
        let (period, snapshot) = period.read(&mut context.reader()?)?;
        let threshold = threshold.map_or(DEFAULT_THRESHOLD, NonZeroUsize::get);
        format.print(context, &automation_candidates(snapshot.view(), period, threshold))
    }
}
