use fairway_commands::review::{Asked, route_review};
use fairway_model::{Domain, Role, TaskId, Time};
use fairway_rules::review::RouteRequest;
use fairway_rules::waits::Action;

use crate::context::{Context, Outcome};
use crate::input::{RevisionFlags, long_text};
use crate::output::Screen;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Ask every required domain to review the task's commit
    Review(Review),
}

#[derive(clap::Args)]
#[command(
    after_help = "If nobody can be asked for some domain, it fails and records nothing.\n\nExample:\n  fairway route review T-1"
)]
struct Review {
    id: TaskId,
    /// Ask this role too; with --domain, hand that domain to it
    #[arg(long, value_name = "ROLE")]
    reviewer: Option<Role>,
    /// Ask this domain too, or hand it to --reviewer
    #[arg(long)]
    domain: Option<Domain>,
    /// Ask the reviewer of the first [[review_routes]] entry that matches; repeatable
    #[arg(long)]
    path: Vec<String>,
    #[command(flatten)]
    revision: RevisionFlags,
    /// Text, @FILE or -
    #[arg(long, value_parser = long_text, allow_hyphen_values = true)]
    reason: Option<String>,
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let Command::Review(Review { id, reviewer, domain, path, revision, reason }) = self.command;
        let mut writer = context.writer()?;
        let outcome = route_review(
            &mut writer,
            &id,
            &RouteRequest { reviewer, domain, paths: path, revision: revision.into(), reason },
        )?;
        let printed = context.print(&outcome, |screen| {
            let commit = outcome.commit_sha.as_ref().map(|commit| format!(" at {commit}")).unwrap_or_default();
            screen.line(format_args!("routed {id}{commit}; its status is {}", outcome.status));
            outcome.review_waits.iter().for_each(|asked| draw(screen, asked, writer.now()));
            screen.warnings(&outcome.warnings);
        });
        context.advise(outcome.next_step.as_ref());
        printed
    }
}

fn draw(screen: &mut Screen, Asked { wait, told_by }: &Asked, now: Time) {
    let mut say = |detail: String| screen.state(&wait.wait_id, wait.state.as_str(), detail);
    let domain = &wait.domain;
    match told_by {
        Some(means) => say(format!("{domain} will be told by {means}")),
        None if wait.is_owed && wait.action == Action::DeliverNotification => {
            say(format!("nobody will tell {domain}, unless it runs `fairway wait block --domain {domain}`"));
            screen.step(wait.suggested_command.as_ref());
        }
        None => screen.review_wait(wait, now),
    }
}
