//! Claude Code may edit its worktree, and run any command in its own sandbox. Whatever would ask is denied.

use std::path::PathBuf;

use fairway_model::sessions::Agent;
use serde_json::json;
use tokio::process::Command;

use super::{Launch, instructions, template};
use crate::transport::Step;
use crate::transport::agent::shared_file;

/// On Linux its sandbox puts a device at each of these, which would make `git add -A` fail.
const PLACEHOLDERS: &str = ".bash_profile .bashrc .claude/* .gitconfig .gitmodules .idea .mcp.json .profile .ripgreprc \
    .vscode .zprofile .zshrc";

pub(super) fn command(launch: &Launch<'_>) -> Step<Command> {
    let mut settings = template(include_str!("../../../../templates/setup/claude-settings.json"));
    // By itself the sandbox approves only commands that it can parse. None may leave it, so all are allowed.
    settings["permissions"]["allow"].as_array_mut().expect("the template allows the tools").push("Bash".into());
    // Its own tools for files run outside the sandbox.
    let unreadable = launch.access.hidden.iter().map(|folder| format!("Read(/{}/**)", folder.display()));
    settings["permissions"]["deny"] = unreadable.collect();
    settings["sandbox"] = json!({
        "enabled": true,
        "failIfUnavailable": true,
        "autoAllowBashIfSandboxed": true,
        "allowUnsandboxedCommands": false,
        "filesystem": { "allowWrite": launch.access.writable, "denyWrite": launch.access.protected, "denyRead": launch.access.hidden },
        "network": { "allowedDomains": launch.start.hosts },
    });
    let mut command = launch.launcher.agent(Agent::Claude)?;
    command.args(["-p", "--output-format", "stream-json", "--verbose"]);
    command.args(["--setting-sources", "user", "--settings", &settings.to_string(), "--strict-mcp-config"]);
    command.args(["--mcp-config", include_str!("../../../../templates/setup/claude-mcp.json").trim()]);
    command.args(["--permission-mode", "acceptEdits", "--permission-prompts", "none"]);
    command.args(["--append-system-prompt", &instructions("CLAUDE.md, or else AGENTS.md")]);
    command.args(launch.thread.iter().flat_map(|thread| ["--resume", thread]));
    command.args(launch.configured_arguments());

    let count: usize = fairway_host::variable("GIT_CONFIG_COUNT").and_then(|count| count.parse().ok()).unwrap_or(0);
    command.env("GIT_CONFIG_COUNT", (count + 1).to_string());
    command.env(format!("GIT_CONFIG_KEY_{count}"), "core.excludesFile");
    command.env(format!("GIT_CONFIG_VALUE_{count}"), shared_file("claude", "ignore", &ignored(launch))?);
    Ok(command)
}

/// Git takes one such list, so the user's own is repeated.
fn ignored(launch: &Launch<'_>) -> String {
    let usual = || {
        let settings = std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from);
        Some(settings.or_else(|| Some(std::env::home_dir()?.join(".config")))?.join("git/ignore"))
    };
    let theirs = launch.surroundings.ignored.clone().or_else(usual).and_then(|list| std::fs::read_to_string(list).ok());
    let ours = PLACEHOLDERS.split_whitespace().map(|name| format!("\n**/{name}"));
    theirs.into_iter().chain(ours).collect::<String>() + "\n"
}
