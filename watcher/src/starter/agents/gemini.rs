//! Gemini CLI may edit files and run commands, with its whole process in a sandbox.
//!
//! On Linux its own sandbox is a container that has no `fairway` in it, so it runs under bubblewrap.

use fairway_model::sessions::Agent;
use tokio::process::Command;

use super::Launch;
use crate::transport::agent::shared_file;
use crate::transport::{Outcome, Step};

/// Only a rule with a pattern allows the commands that Gemini takes for dangerous, such as `rm -r`.
/// With nobody to ask, Gemini lets the model enter plan mode and leave it, and then approves everything.
const POLICY: &str = r#"[[rule]]
toolName = "run_shell_command"
commandRegex = "."
decision = "allow"
priority = 500
allowRedirection = true
allowCommandSubstitution = true

[[rule]]
toolName = ["enter_plan_mode", "exit_plan_mode"]
decision = "deny"
priority = 999
"#;

/// What its home holds that a later Gemini would run or obey, outside this sandbox.
const SETTINGS: [&str; 8] =
    ["settings.json", "trustedFolders.json", ".env", "GEMINI.md", "policies", "extensions", "commands", "skills"];

pub(super) fn command(launch: &Launch<'_>) -> Step<Command> {
    let mut command = launch.launcher.agent(Agent::Gemini)?;
    if cfg!(target_os = "macos") {
        command.env("GEMINI_SANDBOX", "sandbox-exec");
        command.args(launch.access.writable.iter().map(|path| format!("--include-directories={}", path.display())));
    } else {
        command = confined(launch, &command)?;
    }
    command.args(["--output-format", "stream-json", "--approval-mode", "auto_edit"]);
    command.arg("--admin-policy").arg(shared_file("gemini", "fairway-started.toml", POLICY)?);
    command.args(launch.thread.iter().flat_map(|thread| ["--resume", thread]));
    // Only in a folder that it trusts does it run hooks and servers.
    command.args(launch.configured_arguments()).env("GEMINI_CLI_TRUST_WORKSPACE", "true");
    Ok(command)
}

fn confined(launch: &Launch<'_>, gemini: &Command) -> Step<Command> {
    let home = fairway_host::Launch::default().home(Agent::Gemini);
    let mut command = launch.launcher.command("bwrap")?;
    command.envs(gemini.as_std().get_envs().filter_map(|(name, value)| Some((name, value?))));
    command.args(["--cap-drop", "ALL", "--ro-bind", "/", "/", "--dev", "/dev"]);
    std::fs::create_dir_all(&home).map_err(|error| Outcome::failed(format!("cannot make Gemini's home: {error}")))?;
    for path in launch.access.writable.iter().chain([&home]) {
        command.arg("--bind-try").args([path, path]);
    }
    for path in SETTINGS.map(|name| home.join(name)).iter().chain(&launch.access.protected) {
        command.arg("--ro-bind-try").args([path, path]);
    }
    command.arg("--").arg(gemini.as_std().get_program());
    Ok(command)
}
