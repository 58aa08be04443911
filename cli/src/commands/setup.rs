use std::collections::HashSet;

use fairway_host::{ProjectRepo, handicaps};
use fairway_model::config::Start;
use fairway_model::sessions::Agent;
use fairway_model::{Error, Result, text};
use fairway_queries::{Listing, list_tasks};
use schemars::JsonSchema;
use serde::Serialize;

use crate::context::{Context, Outcome};
use crate::output::Screen;
use crate::setup::{Checkout, FileAction, FileChange, Member, Team};

#[derive(clap::Args)]
#[command(after_help = "It registers the MCP server and the hooks in this checkout, and adds a block to the agent's \
    instructions. Your own settings stay. `team` does that for the agents that are installed, and writes the roles of \
    authors and a reviewer for the watcher to start.\n\nExamples:\n  fairway setup claude\n  fairway setup team")]
pub struct Args {
    /// codex, claude, gemini or team
    #[arg(value_name = "AGENT", value_parser = Target::named)]
    target: Target,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Take out what setup added
    #[arg(long)]
    remove: bool,
}

#[derive(Clone, Copy)]
enum Target {
    Agent(Agent),
    Team,
}

impl Target {
    fn named(typed: &str) -> Result<Self> {
        if typed.trim().eq_ignore_ascii_case("team") { Ok(Self::Team) } else { typed.parse().map(Self::Agent) }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct SetupReport {
    /// Null for a team.
    agent: Option<Agent>,
    dry_run: bool,
    /// The roles that were given a `start`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    team: Vec<Member>,
    files: Vec<FileChange>,
    next_steps: Vec<String>,
}

impl SetupReport {
    fn has_changes(&self) -> bool {
        self.files.iter().any(|file| file.action != FileAction::Keep)
    }

    fn draw(&self, screen: &mut Screen, otherwise: &str) {
        let would = if self.dry_run { "would " } else { "" };
        for file in self.files.iter().filter(|_| self.has_changes()) {
            screen.line(format_args!("{would}{} {} ({})", file.action, file.path.display(), file.holds));
        }
        for Member { role, agent, max } in &self.team {
            screen.line(format_args!("{role}: {agent}, {max} at a time"));
        }
        if !self.has_changes() {
            screen.line(otherwise);
        }
        self.next_steps.iter().for_each(|step| screen.line(format_args!("next: {step}")));
    }
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let Self { target, dry_run, remove } = self;
        let Target::Agent(agent) = target else { return self.set_up_team(context) };
        let checkout = Checkout::of(&context.project()?)?;
        let files = if remove { checkout.plan_removal(agent)? } else { checkout.plan_setup(agent)? };
        let mut report = SetupReport { agent: Some(agent), dry_run, team: Vec::new(), files, next_steps: Vec::new() };
        if !dry_run {
            checkout.apply(&report.files)?;
        }
        if report.has_changes() && !remove && !dry_run {
            report.next_steps = next_steps(agent).into_iter().map(Into::into).collect();
        }
        let unchanged = format!("{agent} is {}", if remove { "not set up here" } else { "set up already" });
        context.print(&report, |screen| report.draw(screen, &unchanged))
    }

    fn set_up_team(self, context: &Context) -> Outcome {
        if self.remove {
            return Err(
                Error::usage("a team is not removed by setup").hint("delete each role's `start` from the config")
            );
        }
        let is_installed = |program: &str| which::which(program).is_ok();
        // Gemini CLI reviews if it is there, because unattended it refuses some of what an author has to do.
        let installed: Vec<_> =
            [Agent::Gemini, Agent::Claude, Agent::Codex].into_iter().filter(|it| is_installed(it.as_str())).collect();
        if installed.is_empty() {
            let hint = "install one, or give a role start = { command = [...] } in the config";
            return Err(Error::not_found("none of claude, codex and gemini is on your PATH").hint(hint));
        }
        let mut reader = context.reader()?;
        let (project, states) = (reader.project.clone(), &reader.config().states);
        let open =
            states.allowed.iter().filter(|status| !states.is_terminal(status)).map(ToString::to_string).collect();
        let tasks = list_tasks(&mut reader, &Listing { statuses: open, ..Listing::default() })?;
        let in_use: Vec<_> = tasks.iter().flat_map(|task| [task.role.clone(), task.owner.clone()]).collect();
        let merges = !project.config.authors_push() && ProjectRepo::open(&project).is_some();
        let team = Team::plan(&project.config, &installed, &in_use, merges)?;

        let checkout = Checkout::of(&project)?;
        let agents: Vec<_> =
            installed.into_iter().filter(|&agent| team.members.iter().any(|it| it.agent == agent)).collect();
        let mut files = vec![checkout.plan_team(&project, &team)?];
        for &agent in &agents {
            files.extend(checkout.plan_setup(agent)?);
        }
        // Agents can share an instructions file.
        let mut seen = HashSet::new();
        files.retain(|file| seen.insert(file.path.clone()));
        let mut report =
            SetupReport { agent: None, dry_run: self.dry_run, team: team.members, files, next_steps: Vec::new() };
        if !self.dry_run && report.has_changes() {
            checkout.apply(&report.files)?;
            let starts: Vec<_> =
                agents.into_iter().map(|agent| Start { agent: Some(agent), ..Start::default() }).collect();
            let mut missing: Vec<_> =
                starts.iter().flat_map(Start::programs).filter(|program| !is_installed(program)).collect();
            missing.sort_unstable();
            missing.dedup();
            let install = (!missing.is_empty()).then(|| {
                format!(
                    "install {}, which the agents' sandboxes need",
                    text::listed(missing).replace("bwrap", "bubblewrap")
                )
            });
            let always = [
                "commit these files to the trunk",
                "run `fairway watch --send`; the agents that it starts spend tokens",
            ];
            let remedies = handicaps(&context.find_project()?).into_iter().map(|handicap| handicap.to_string());
            report.next_steps = install.into_iter().chain(remedies).chain(always.map(Into::into)).collect();
        }
        context.print(&report, |screen| report.draw(screen, "the team is set up already"))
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
