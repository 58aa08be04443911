//! Whether an agent has Fairway's tools.

use std::path::Path;

use fairway_model::sessions::Agent;
use fairway_model::{Interface, limits, text};

/// The file in which `fairway setup` gives an agent the MCP server.
fn servers_file(agent: Agent) -> &'static str {
    match agent {
        Agent::Codex => ".codex/config.toml",
        Agent::Claude => ".mcp.json",
        Agent::Gemini => ".gemini/settings.json",
    }
}

/// Of an agent that works in one of `folders`. With no `agent`, it could be any.
///
/// Setup lets an agent use the tools unattended, and no shell. So one that has them is told of nothing else.
pub fn interface_of<'f>(agent: Option<Agent>, folders: impl IntoIterator<Item = &'f Path>) -> Interface {
    let has_server = |folder: &Path| {
        let mut agents = Agent::ALL.iter().filter(|&&other| agent.is_none_or(|agent| agent == other));
        agents.any(|&agent| {
            let (path, names) = (folder.join(servers_file(agent)), ["\"fairway\"", "mcp_servers.fairway"]);
            let settings = path.is_file().then(|| text::read_file(&path, limits::CONFIG_BYTES));
            settings.and_then(Result::ok).is_some_and(|settings| names.iter().any(|name| settings.contains(name)))
        })
    };
    if folders.into_iter().any(has_server) { Interface::Tools } else { Interface::Shell }
}
