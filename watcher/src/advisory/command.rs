use fairway_model::TaskId;
use fairway_model::advisory::Job;

use super::ask::ask;
use crate::commands::{Context, Exit};
use crate::permits::Permits;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Ask the rules or a model for advice on a task
    Ask(Request),
}

#[derive(clap::Args)]
#[command(after_help = "The answer passes the guard of `advisory validate`, and is never applied.\n\nExamples:
  fairway advisory ask T-1 --show-packet
  fairway advisory ask T-1 --job draft-handoff --provider local,claude --record-evidence")]
pub struct Request {
    #[arg(value_name = "ID")]
    pub(super) task_id: TaskId,
    /// next-action, classify-state, summarize-evidence, stale-sessions, draft-handoff, rank-ready, label-blocked or
    /// refresh-memory
    #[arg(long, default_value = "next-action")]
    pub(super) job: Job,
    /// Who is asked, in order, until one gives a valid and confident answer [default: rules-only]
    #[arg(long = "provider", value_name = "NAME,…")]
    pub(super) providers: Vec<String>,
    /// Record a valid answer, as advice that meets no gate
    #[arg(long = "record-evidence")]
    pub(super) record: bool,
    /// The person who lets high-risk advice be recorded
    #[arg(long, value_name = "NAME")]
    pub(super) authorized_by: Option<String>,
    /// Print the packet too; with rules-only, it is sent nowhere
    #[arg(long)]
    pub(super) show_packet: bool,
}

impl Command {
    pub fn run(self, context: &Context) -> Exit {
        let (Self::Ask(request), mut writer) = (self, context.writer()?);
        let launcher = Permits::new(writer.config()).launcher(&writer.project);
        let consultation = ask(&mut writer, launcher, &request)?;
        context.report(true, &consultation, || consultation.to_string())?;
        Ok(consultation.exit_code().into())
    }
}
