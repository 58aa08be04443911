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

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let (Command::Validate, project) = (self.command, context.find_project()?);
        let remarks = |go_only: bool| {
            let remarks = project.config.remarks.iter().filter(move |remark| remark.go_only == go_only);
            remarks.map(|remark| remark.describe(&project.config_source))
        };
        let (unused, warnings): (Vec<_>, Vec<_>) =
            (remarks(true).collect(), remarks(false).chain(project.config.advice()).collect());
        let report = serde_json::json!({ "ok": true, "config": project.config_path.to_string_lossy(), "warnings": warnings, "unused": unused });
        context.print(&report, |screen| {
            screen.line(format_args!("{} is valid", project.config_path.display()));
            warnings.iter().for_each(|warning| screen.line(format_args!("warning: {warning}")));
            unused.iter().for_each(|key| screen.line(format_args!("note: {key}")));
        })
    }
}
