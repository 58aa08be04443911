use crate::context::{Context, Outcome};
use crate::service::{ServiceState, Services};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand, PartialEq)]
enum Command {
    /// Run `fairway watch --send --all` and `fairway dashboard --all` as your own systemd or launchd services
    #[command(
        after_help = "They get this shell's PATH, and none of its keys. Run it again after an upgrade, to restart \
                            both. It exits 1 unless both come up.\n\nExample:\n  fairway service install"
    )]
    Install,
    /// Show whether both services run, and where their logs are
    #[command(after_help = "It exits 1 unless both run.\n\nExample:\n  fairway service status")]
    Status,
    /// Stop and remove both services. Agents that are running finish their turn
    #[command(after_help = "Example:\n  fairway service remove")]
    Remove,
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let services = Services::open()?;
        let report = match self.command {
            Command::Install => services.install(),
            Command::Status => services.status(),
            Command::Remove => services.remove(),
        }?;
        let is_removal = self.command == Command::Remove;
        context.report(is_removal || report.all_run(), &report, |screen| {
            for service in &report.services {
                let detail = match service.state {
                    ServiceState::Running => format!("log: {}", service.log),
                    ServiceState::Failed => format!("see why: {}", service.log),
                    ServiceState::Stopped | ServiceState::NotInstalled => "to start it: fairway service install".into(),
                };
                screen.state(format_args!("{:<9}", service.name.as_str()), service.state.as_str(), detail);
            }
            report.url.iter().for_each(|url| screen.line(url));
            screen.warnings(&report.warnings);
        })
    }
}
