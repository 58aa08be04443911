use schemars::JsonSchema;
use serde::Serialize;

use crate::context::{Context, Outcome};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Read the config, and list the keys that have no effect
    #[command(after_help = "Example:\n  fairway config validate")]
    Validate,
}

#[derive(Serialize, JsonSchema)]
pub struct Validation {
    ok: bool,
    config: String,
    warnings: Vec<String>,
    /// The keys that only the Go Fairway uses.
    unused: Vec<String>,
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let (Command::Validate, project) = (self.command, context.find_project()?);
        let (config, source) = (&project.config, &project.config_source);
        let report = Validation {
            ok: true,
            config: project.config_path.display().to_string(),
            warnings: config.warnings(source),
            unused: config.skipped_keys(source, true),
        };
        context.print(&report, |screen| {
            screen.line(format_args!("{} is valid", report.config));
            report.warnings.iter().for_each(|warning| screen.line(format_args!("warning: {warning}")));
            report.unused.iter().for_each(|key| screen.line(format_args!("note: {key}")));
        })
    }
}
