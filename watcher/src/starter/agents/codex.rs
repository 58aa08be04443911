//! Codex gets a permission profile: its usual sandbox for a workspace, and what it takes to commit.

use fairway_host::codex_hooks;
use fairway_model::config::{Network, Start};
use fairway_model::sessions::Agent;
use serde_json::{Map, Value, json};
use tokio::process::Command;
use toml_edit::DocumentMut;

use super::{Launch, instructions, template};
use crate::transport::Step;

pub(super) fn command(launch: &Launch<'_>) -> Step<Command> {
    let (access, name) = (&launch.access, |path: &std::path::Path| path.display().to_string());
    let folders = access.writable.iter().filter(|path| *path != launch.folder);
    // Codex would guard a missing `.git` with an empty one, which Claude Code then removes as a forgery.
    let unguarded = folders.clone().map(|folder| folder.join(".git")).filter(|git| !git.exists());
    let writable = folders.cloned().chain(unguarded).map(|path| (name(&path), json!("write")));
    let read_only = access.protected.iter().map(|path| name(path)).chain([":slash_tmp".into()]);
    let hidden = access.hidden.iter().map(|path| (name(path), json!("deny")));
    let filesystem: Map<_, _> = writable.chain(read_only.map(|path| (path, json!("read")))).chain(hidden).collect();
    let untrusted: Map<_, _> = [launch.top, launch.folder]
        .map(|path| (name(path), json!({ "trust_level": "untrusted" })))
        .into_iter()
        .collect();
    let settings = [
        ("approval_policy", json!("never")),
        ("default_permissions", json!("fairway")),
        (
            "permissions.fairway",
            json!({ "extends": ":workspace", "filesystem": filesystem, "network": network(launch.start) }),
        ),
        ("features.network_proxy", json!(launch.start.network() == Network::Proxied)),
        ("projects", untrusted.into()),
        // A login shell would reset the path, on which `fairway` is.
        ("allow_login_shell", json!(false)),
        ("hooks", trusted_hooks()),
        ("developer_instructions", json!(instructions("AGENTS.md"))),
    ];
    let mut command = launch.launcher.agent(Agent::Codex)?;
    command.arg("exec").args(launch.configured_arguments());
    command.args(launch.thread.map(|_| "resume"));
    for (key, value) in settings {
        command.arg(format!("--config={key}={}", as_toml(&value)));
    }
    command.arg(format!("--config=mcp_servers.fairway={}", server()));
    command.arg("--skip-git-repo-check").args(launch.thread).arg("-");
    Ok(command)
}

fn network(start: &Start) -> Value {
    let domains: Map<_, _> = start.hosts.iter().map(|host| (host.clone(), json!("allow"))).collect();
    match start.network() {
        Network::Closed => json!({ "enabled": false }),
        // Without the last key, the proxy refuses a listed host that has a private address.
        Network::Proxied => json!({ "enabled": true, "domains": domains, "allow_local_binding": true }),
        Network::Whole => json!({ "enabled": true }),
    }
}

/// Nobody is there to trust our hooks, so they come with their fingerprints. Any other still needs its user's trust.
fn trusted_hooks() -> Value {
    let mut hooks = template(include_str!("../../../../templates/setup/codex-hooks.json"))["hooks"].take();
    let ours = codex_hooks(&hooks, "/<session-flags>/config.toml".as_ref()).into_iter();
    hooks["state"] = ours.map(|hook| (hook.key, json!({ "trusted_hash": hook.fingerprint }))).collect();
    hooks
}

fn server() -> String {
    let config: DocumentMut =
        include_str!("../../../../templates/setup/codex-config.toml").parse().expect("the template is TOML");
    config["mcp_servers"]["fairway"].clone().into_value().expect("the template has the server").to_string()
}

fn as_toml(value: &Value) -> toml_edit::Value {
    match value {
        Value::Object(entries) => entries.iter().map(|(key, value)| (key.as_str(), as_toml(value))).collect(),
        Value::Array(items) => items.iter().map(as_toml).collect(),
        Value::String(text) => text.as_str().into(),
        Value::Bool(flag) => (*flag).into(),
        Value::Number(_) | Value::Null => value.as_i64().unwrap_or_default().into(),
    }
}
