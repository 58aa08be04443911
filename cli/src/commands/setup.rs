use fairway_model::sessions::Agent;
use schemars::JsonSchema;
use serde::Serialize;

use crate::context::{Context, Outcome};
use crate::setup::{Checkout, FileAction, FileChange};

#[derive(clap::Args)]
#[command(after_help = "It registers the MCP server and the hooks in this checkout, and adds a block to the agent's \
    instructions. Your own settings stay.\n\nExample:\n  fairway setup claude")]
pub struct Args {
    /// codex, claude or gemini
    agent: Agent,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Take out what setup added
    #[arg(long)]
    remove: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct SetupReport {
    agent: Agent,
    dry_run: bool,
    files: Vec<FileChange>,
    next_steps: Vec<&'static str>,
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let Self { agent, dry_run, remove } = self;
        let checkout = Checkout::of(&context.project()?)?;
        let files = if remove { checkout.plan_removal(agent)? } else { checkout.plan_setup(agent)? };
        if !dry_run {
            checkout.apply(&files)?;
        }
        let changed = files.iter().any(|file| file.action != FileAction::Keep);
        let next_steps = if changed && !remove && !dry_run { next_steps(agent) } else { Vec::new() };
        let report = SetupReport { agent, dry_run, files, next_steps };
        context.print(&report, |screen| {
            for file in report.files.iter().filter(|_| changed) {
                let would = if dry_run { "would " } else { "" };
                screen.line(format_args!("{would}{} {} ({})", file.action, file.path.display(), file.holds));
            }
            if !changed {
                screen.line(format_args!("{agent} is {}", if remove { "not set up here" } else { "set up already" }));
            }
            report.next_steps.iter().for_each(|step| screen.line(format_args!("next: {step}")));
        })
    }
}

fn next_steps(agent: Agent) -> Vec<&'static str> {
    let path = which::which("fairway").is_err().then_some("put `fairway` on your PATH, where the agent looks for it");
    let start = match agent {
        Agent::Codex => "run `FAIRWAY_ROLE=ROLE codex`, trust the folder, and trust the hooks in /hooks",
        Agent::Claude => "run `FAIRWAY_ROLE=ROLE claude`, and trust the folder",
        Agent::Gemini => "run `FAIRWAY_ROLE=ROLE gemini`, and trust the folder",
    };
    path.into_iter().chain(["commit these files, so that every worktree has them", start]).collect()
}
