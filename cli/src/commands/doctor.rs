use std::path::Path;
use std::process::{Command, Stdio};

use fairway_commands::doctor::{Check, Health, examine};
use fairway_commands::projects::examine_listing;
use fairway_host::variable;
use fairway_model::sessions::Agent;
use fairway_model::{Result, text};
use fairway_store::Project;
use schemars::JsonSchema;
use serde::Serialize;

use crate::context::{Context, Outcome};
use crate::setup::{Checkout, FileAction, HookTrust, codex_hook_trust};
use crate::siblings;

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(clap::Args)]
#[command(
    after_help = "It changes nothing, and exits 1 if a check fails. Warnings do not fail it.\n\nExample:\n  fairway doctor"
)]
pub struct Args {}

#[derive(Serialize, JsonSchema)]
pub struct Diagnosis {
    ok: bool,
    checks: Vec<Check>,
}

impl Args {
    pub fn run(self, context: &Context) -> Outcome {
        let mut checks = match context.find_project() {
            Ok(project) => {
                let is_installed = |program: &str, path: Option<&str>| {
                    let path = path.map(Into::into).or_else(|| std::env::var_os("PATH"));
                    which::which_in(program, path, &project.root).is_ok()
                };
                let hooks = hooks(&project).unwrap_or_else(|error| vec![Check::failed("hooks", error)]);
                let (mut checks, (listing, is_listed)) = (examine(&project, &is_installed), examine_listing(&project));
                // A listed project's variables are in its own file, and not in this shell.
                checks.retain(|check| !is_listed || check.name != "variables" || check.status == Health::Fail);
                [checks, listing, hooks].concat()
            }
            Err(error) => vec![Check::failed("config", error)],
        };
        checks.extend(binaries());
        let diagnosis = Diagnosis { ok: checks.iter().all(|check| check.status != Health::Fail), checks };
        context.report(diagnosis.ok, &diagnosis, |screen| {
            for check in &diagnosis.checks {
                screen.state(format_args!("{:<9}", check.name), check.status.as_str(), &check.detail);
                check.remedy.iter().for_each(|remedy| screen.line(format_args!("{:17}remedy: {remedy}", "")));
            }
        })
    }
}

fn hooks(project: &Project) -> Result<Vec<Check>> {
    let checkout = Checkout::of(project)?;
    let agents: Vec<_> = Agent::ALL.iter().copied().filter(|&agent| checkout.is_set_up(agent)).collect();
    if agents.is_empty() {
        return Ok(vec![Check::warn(
            "hooks",
            "no agent is set up in this checkout",
            "run `fairway setup codex|claude|gemini`",
        )]);
    }
    let check = |agent: Agent| {
        let changes = match checkout.plan_setup(agent) {
            Ok(changes) => changes,
            Err(error) => return Check::failed("hooks", error),
        };
        let lacking = changes.iter().filter(|change| change.action != FileAction::Keep);
        match text::listed(lacking.map(|change| change.path.display())) {
            files if files.is_empty() && agent == Agent::Codex && skips_the_hooks(project) => Check::warn(
                "hooks",
                "codex does not trust Fairway's hooks, so a Codex that you start is neither seen nor woken",
                "run `codex` here, trust the folder, and trust the hooks in /hooks",
            ),
            files if files.is_empty() => Check::pass("hooks", format!("{agent} is set up")),
            files => Check::warn(
                "hooks",
                format!("{agent}'s set-up is incomplete or old in {files}"),
                format!("run `fairway setup {agent}`"),
            ),
        }
    };
    let off_path = which::which("fairway").is_err().then(|| {
        Check::fail("hooks", "`fairway` is not on the PATH, so agents cannot run it", "add its folder to the PATH")
    });
    let is_expanded =
        agents.contains(&Agent::Gemini) && variable("PGPASSWORD").is_some_and(|password| password.contains('$'));
    let password = is_expanded.then(|| {
        let detail = "Gemini CLI expands the `$` in PGPASSWORD, so Fairway's tools cannot log in there";
        Check::fail("hooks", detail, "keep the password in ~/.pgpass, and unset PGPASSWORD")
    });
    Ok(agents.into_iter().map(check).chain(off_path).chain(password).collect())
}

fn skips_the_hooks(project: &Project) -> bool {
    match codex_hook_trust(&project.root) {
        HookTrust::Trusted => false,
        // A Codex that the watcher starts brings its own trust.
        HookTrust::Unasked => project.config.starts().all(|(_, start)| start.agent != Some(Agent::Codex)),
        HookTrust::Untrusted => true,
    }
}

fn binaries() -> Vec<Check> {
    let siblings = [siblings::WATCHER, siblings::DASHBOARD].map(|name| match siblings::find(name) {
        Ok(path) => mismatch(name, &path),
        Err(error) => Some(Check::warn("binaries", format!("{name} is not installed"), error.hint.unwrap_or_default())),
    });
    let for_agents = which::which("fairway").ok().and_then(|path| mismatch("fairway", &path));
    Check::or_pass(
        siblings.into_iter().chain([for_agents]).flatten().collect(),
        "binaries",
        format!("all three are version {VERSION}"),
    )
}

fn mismatch(name: &str, path: &Path) -> Option<Check> {
    let said = Command::new(path)
        .arg("--version")
        .stdin(Stdio::null())
        .output()
        .map(|output| output.stdout)
        .unwrap_or_default();
    let said = String::from_utf8_lossy(&said);
    (said.trim() != format!("{name} {VERSION}")).then(|| {
        let detail = format!("{} says \"{}\", and this is {VERSION}", path.display(), text::excerpt(said.trim(), 60));
        Check::fail("binaries", detail, "install all three from one release, ahead of any other on the PATH")
    })
}
