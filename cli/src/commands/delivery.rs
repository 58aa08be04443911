use fairway_model::text;
use fairway_rules::reports::delivery_report;

use crate::context::{Context, Outcome};
use crate::output::report::{FormatFlag, PeriodFlags};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Throughput, lead time, waiting, wake delays, review usefulness and loops
    #[command(after_help = "Example:\n  fairway delivery report --since 14d --format markdown")]
    Report {
        #[command(flatten)]
        period: PeriodFlags,
        /// Only tasks with this workstream profile
        #[arg(long)]
        profile: Option<String>,
        #[command(flatten)]
        format: FormatFlag,
    },
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let Command::Report { period, profile, format } = self.command;
        let (period, snapshot) = period.read(&mut context.reader()?)?;
        // A mistyped profile would pass for a quiet week.
        let known: Vec<_> =
            snapshot.config.workstream_profiles.iter().map(|known| (known.name.as_str(), known.name.clone())).collect();
        let profile = match text::given(profile) {
            Some(typed) if !known.is_empty() => Some(text::pick("profile", &typed, &known)?),
            typed => typed,
        };
        format.print(context, &delivery_report(snapshot.view(), period, profile.as_deref()))
    }
}
