//! Gemini CLI may edit files and run commands, with its whole process in a sandbox.
//!
//! Its own sandbox is a container with no `fairway` in it on Linux, and cannot protect git's hooks on macOS. So it runs
//! under bubblewrap or Seatbelt.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use fairway_model::sessions::Agent;
use tokio::process::Command;

use super::{Launch, seatbelt};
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
const SETTINGS: [&str; 2] = ["settings.json", "trustedFolders.json"];
const TEXTS: [&str; 2] = [".env", "GEMINI.md"];
const FOLDERS: [&str; 4] = ["policies", "extensions", "commands", "skills"];

pub(super) fn command(launch: &Launch<'_>) -> Step<Command> {
    let mut command = confined(launch, &launch.launcher.agent(Agent::Gemini)?)?;
    command.args(["--output-format", "stream-json", "--approval-mode", "auto_edit"]);
    command.arg("--admin-policy").arg(shared_file("gemini", "fairway-started.toml", POLICY)?);
    command.args(launch.thread.iter().flat_map(|thread| ["--resume", thread]));
    // Only in a folder that it trusts does it run hooks and servers.
    command.args(launch.configured_arguments()).env("GEMINI_CLI_TRUST_WORKSPACE", "true");
    Ok(command)
}

fn confined(launch: &Launch<'_>, gemini: &Command) -> Step<Command> {
    let home = fairway_host::Launch::default().home(Agent::Gemini);
    let home = std::fs::create_dir_all(&home).and_then(|()| home.canonicalize());
    let home = home.map_err(|error| Outcome::failed(format!("cannot make Gemini's home: {error}")))?;
    let own = SETTINGS.iter().chain(&TEXTS).chain(&FOLDERS).map(|name| home.join(name));
    let protected: Vec<_> = own.chain(launch.access.protected.iter().cloned()).collect();
    let writable = [&launch.access.writable[..], std::slice::from_ref(&home)].concat();
    let mut command;
    if cfg!(target_os = "macos") {
        command = launch.launcher.command(seatbelt::PROGRAM)?;
        // Seatbelt's sandboxes do not nest.
        command.args(seatbelt::arguments(&writable, &protected, &launch.access.hidden)).env("GEMINI_SANDBOX", "false");
    } else {
        fill_in(&home);
        command = launch.launcher.command("bwrap")?;
        command.args(["--cap-drop", "ALL", "--ro-bind", "/", "/", "--dev", "/dev"]);
        for (how, paths) in [("--bind-try", writable), ("--ro-bind-try", protected)] {
            paths.iter().for_each(|path| _ = command.arg(how).args([path, path]));
        }
        launch.access.hidden.iter().for_each(|folder| _ = command.arg("--tmpfs").arg(folder));
        command.arg("--");
    }
    command.envs(gemini.as_std().get_envs().filter_map(|(name, value)| Some((name, value?))));
    command.arg(gemini.as_std().get_program());
    Ok(command)
}

/// Bubblewrap guards only what exists, so each is made empty if it is missing. An empty `.env` would hide `~/.env`.
fn fill_in(home: &Path) {
    let make = |name, content: &str| File::create_new(home.join(name))?.write_all(content.as_bytes());
    let would_hide = |name: &str| name == ".env" && home.with_file_name(name).exists();
    SETTINGS.into_iter().for_each(|name| drop(make(name, "{}\n")));
    TEXTS.into_iter().filter(|name| !would_hide(name)).for_each(|name| drop(make(name, "")));
    FOLDERS.into_iter().for_each(|name| drop(std::fs::create_dir(home.join(name))));
}
