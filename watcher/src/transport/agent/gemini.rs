//! Gemini CLI: `--resume` for a session that has ended. An open one is reached through its pane or its AfterAgent hook.

use std::path::{Path, PathBuf};

use fairway_host::may_run_in;

use super::turn::{self, Ending, Events, Turn};
use super::{Thread, as_launched, may_be_running, not_resumed, shared_file, unknown};
use crate::transport::program::Launcher;
use crate::transport::{Outcome, Step};

const EVENTS: Events = Events {
    id_key: "session_id",
    is_answer: |event| event["role"] == "assistant" || event["type"] == "tool_use",
    keeps_prompt: |_| false,
};
/// With nobody to ask, Gemini lets the model enter plan mode and leave it, and then approves everything.
const POLICY: &str =
    "[[rule]]\ntoolName = [\"enter_plan_mode\", \"exit_plan_mode\"]\ndecision = \"deny\"\npriority = 999\n";
const POLICY_FILE: &str = "fairway-keep-mode.toml";

pub(super) async fn send(launcher: &Launcher, thread: &Thread<'_>, turn: Turn<'_>) -> Step<Option<Outcome>> {
    let resume = async {
        // Gemini neither locks a session nor lists the open ones, so any that runs in the folder may be this one.
        let (agent, folder) = (thread.agent, thread.folder.to_owned());
        if may_be_running(move || may_run_in(agent, &folder)).await {
            return Ok(None);
        }
        let (mut command, mut limits) = as_launched(launcher, thread)?;
        if let Some(other) = rival_policy(thread) {
            let why = format!("the policy that keeps it in its mode cannot be given beside {}", other.display());
            return Err(not_resumed(thread, &format!("{why}; keep it open in tmux, or give it a cli target")));
        }
        let is_mode = |limit: &Vec<String>| limit[0].starts_with("--approval-mode");
        // It does not record a session's mode, and the user's settings may name a wider one than the session had.
        let planning = limits.iter().any(|limit| is_mode(limit) && limit.concat().ends_with("plan"));
        limits.retain(|limit| !is_mode(limit) && !limit.concat().ends_with(POLICY_FILE));
        command.args(["--resume", thread.id, "--output-format", "stream-json"]).args(limits.concat());
        command.args(["--approval-mode", if planning { "plan" } else { "default" }]);
        command.arg("--admin-policy").arg(shared_file("gemini", POLICY_FILE, POLICY)?);
        command.current_dir(thread.folder);
        Ok(Some(command))
    };
    Ok(match turn.run(&EVENTS, resume).await? {
        Ending::Settled(outcome) => Some(outcome),
        Ending::Open => None,
        Ending::Unanswered(output) if output.contains("Error resuming session") => Some(unknown(thread)),
        Ending::Unanswered(_) => Some(turn::unanswered(thread)),
    })
}

/// Gemini ignores `--admin-policy` where the machine has policies, and lets it replace those that settings name.
fn rival_policy(thread: &Thread) -> Option<PathBuf> {
    let machine =
        Path::new(if cfg!(target_os = "macos") { "/Library/Application Support/GeminiCli" } else { "/etc/gemini-cli" });
    let mut policies = machine.join("policies").read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let own = [thread.home(), thread.folder.join(".gemini")].map(|folder| folder.join("settings.json"));
    let mut settings = own.into_iter().chain(["settings.json", "system-defaults.json"].map(|name| machine.join(name)));
    let names_some = |file: &PathBuf| std::fs::read_to_string(file).is_ok_and(|text| text.contains("adminPolicyPaths"));
    policies.find(|path| path.extension().is_some_and(|kind| kind == "toml")).or_else(|| settings.find(names_some))
}
