//! How the watcher starts a role's agents.

use schemars::JsonSchema;
use serde::Deserialize;

use super::requirements::{Checked, require};
use crate::sessions::Agent;
use crate::text::lenient::list;

/// Has `fairway watch --send` start an agent when the role has news and nobody to hear it.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Start {
    /// `claude`, `codex` or `gemini`.
    pub agent: Option<Agent>,
    /// In place of `agent`: a program and its arguments. It gets the prompt on stdin, and no sandbox.
    pub command: Vec<String>,
    /// How many of the role's agents may run at once. Default 1.
    pub max: u32,
    /// Default: the agent's own.
    pub model: Option<String>,
    /// More folders that its shell may write, such as `~/.cargo`.
    #[serde(deserialize_with = "list")]
    pub writable: Vec<String>,
    /// The hosts that its shell may reach, such as the remote's. For Codex, `"*"` opens the whole network. Default: none.
    #[serde(deserialize_with = "list")]
    pub hosts: Vec<String>,
    /// More arguments for the agent's program.
    pub args: Vec<String>,
    /// Runs each agent in a window of the tmux session `fairway`. Default `false`.
    pub tmux: bool,
}

/// What a started agent's shell can reach.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Network {
    Closed,
    /// Its `hosts`, through its sandbox's proxy.
    Proxied,
    Whole,
}

impl Default for Start {
    fn default() -> Self {
        let (agent, command, model, writable, hosts, args) = Default::default();
        Self { agent, command, max: 1, model, writable, hosts, args, tmux: false }
    }
}

impl Start {
    pub fn program(&self) -> &str {
        self.agent.map(Agent::as_str).or(self.command.first().map(String::as_str)).unwrap_or_default()
    }

    pub fn network(&self) -> Network {
        match self.agent {
            Some(Agent::Gemini) | None => Network::Whole,
            Some(_) if self.hosts.is_empty() => Network::Closed,
            Some(Agent::Codex) if self.hosts.iter().any(|host| host == "*") => Network::Whole,
            Some(Agent::Claude | Agent::Codex) => Network::Proxied,
        }
    }

    pub fn may_reach(&self, host: &str) -> bool {
        let host = host.to_ascii_lowercase();
        let covers = |listed: String| {
            listed == host || listed.starts_with('*') && host.ends_with(listed.trim_start_matches('*'))
        };
        self.network() == Network::Whole || self.hosts.iter().map(|it| it.to_ascii_lowercase()).any(covers)
    }

    /// With those that its sandbox and its window need.
    pub fn programs(&self) -> Vec<&str> {
        let sandbox: &[&str] = match self.agent.filter(|_| cfg!(target_os = "linux")) {
            Some(Agent::Claude) => &["bwrap", "socat"],
            Some(Agent::Gemini) => &["bwrap"],
            Some(Agent::Codex) | None => &[],
        };
        [self.program()].into_iter().chain(sandbox.iter().copied()).chain(self.tmux.then_some("tmux")).collect()
    }

    /// `key` is its place in the config.
    pub(super) fn check(&self, key: &str) -> Checked {
        let message = || "start needs either an agent or a command".into();
        let hint = "write it like start = { agent = \"claude\" }, or start = { command = [\"./agent\"] }";
        require(self.agent.is_some() == self.command.is_empty(), key.into(), message, hint)?;
        let for_an_agent = [
            ("model", self.model.is_some()),
            ("writable", !self.writable.is_empty()),
            ("hosts", !self.hosts.is_empty()),
            ("args", !self.args.is_empty()),
        ];
        for_an_agent.into_iter().try_for_each(|(name, is_set)| {
            let message = || format!("{name} is for an agent, and would do nothing for a command");
            require(self.agent.is_some() || !is_set, format!("{key}.{name}"), message, "put it in the command itself")
        })
    }
}
