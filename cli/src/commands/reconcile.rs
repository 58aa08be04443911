use fairway_commands::sessions::reconcile_sessions;
use fairway_model::Span;
use fairway_queries::read_plan;
use fairway_rules::coordinator::PlanOptions;

use crate::context::{Context, Outcome};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// End the sessions that are gone, and list abandoned claims and undecided work
    #[command(after_help = "It never changes a task.\n\nExample:\n  fairway reconcile active --dry-run")]
    Active {
        /// End no session
        #[arg(long)]
        dry_run: bool,
        /// In place of the configured checkpoint_stale_after
        #[arg(long, value_name = "DURATION")]
        stale_checkpoint_after: Option<Span>,
    },
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let (Command::Active { dry_run, stale_checkpoint_after }, mut writer) = (self.command, context.writer()?);
        writer.project.override_staleness(stale_checkpoint_after, None);
        let sessions = reconcile_sessions(&mut writer, dry_run)?;
        let plan =
            read_plan(&mut writer, PlanOptions { limit: usize::MAX, ready_limit: 0, ..PlanOptions::default() }, None)?;
        let report = plan.reconciliation(sessions);
        context.print(&report, |screen| {
            super::session::draw_repairs(screen, &report.sessions);
            report.findings.iter().for_each(|finding| screen.action(finding, writer.now()));
            if report.ok {
                screen.line("the record and the work agree");
            }
        })
    }
}
