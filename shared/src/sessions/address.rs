//! Where a session can be woken, as its own environment tells.

use std::process::{Command, Stdio};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

vocabulary! {
    pub enum Agent("agent") {
        Codex = "codex" | "codex-thread",
        Claude = "claude" | "claude-code",
        Gemini = "gemini" | "gemini-cli",
    }
}

impl Agent {
    /// Whether a variable is its maker's, so that it may log in with it.
    pub fn reads(self, variable: &str) -> bool {
        let prefixes = match self {
            Self::Codex => ["OPENAI_", "CODEX_"],
            Self::Claude => ["ANTHROPIC_", "CLAUDE_"],
            Self::Gemini => ["GEMINI_", "GOOGLE_"],
        };
        prefixes.iter().any(|prefix| variable.starts_with(prefix))
    }

    /// The variable in which the agent gives its shell the id of its thread.
    fn variable(self) -> &'static str {
        match self {
            Self::Codex => "CODEX_THREAD_ID",
            Self::Claude => "CLAUDE_CODE_SESSION_ID",
            Self::Gemini => "GEMINI_SESSION_ID",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Thread {
    pub provider: Agent,
    pub id: String,
    /// The folder that the agent was working in.
    pub cwd: Option<String>,
}

impl Thread {
    /// An agent that another one started inherits that one's variable too, so with several only `provider` can decide.
    pub fn from_environment(provider: Option<Agent>) -> Option<Self> {
        let candidates = Agent::ALL.iter().filter(|&&agent| provider.is_none_or(|wanted| wanted == agent));
        let mut found = candidates.filter_map(|&provider| {
            let id = crate::text::given(std::env::var(provider.variable()).ok())?;
            Some(Self { provider, id, cwd: None })
        });
        found.next().filter(|_| found.next().is_none())
    }
}

/// A tmux pane. Ids start again with each server, so the processes behind it are kept too.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Pane {
    pub pane: String,
    pub socket: Option<String>,
    pub server_pid: Option<u32>,
    pub pane_pid: Option<u32>,
    /// What was running in it at registration.
    pub command: Option<String>,
}

impl Pane {
    pub fn from_environment() -> Option<Self> {
        std::env::var_os("TMUX")?;
        Some(Self::identify(&std::env::var("TMUX_PANE").ok()?))
    }

    /// Asks the caller's tmux server. A pane that it does not know is kept as typed.
    pub fn identify(pane: &str) -> Self {
        let format = "#{pane_id} #{pid} #{pane_pid} #{pane_current_command}\n#{socket_path}";
        let asked =
            Command::new("tmux").args(["display-message", "-p", "-t", pane, format]).stdin(Stdio::null()).output();
        let answer = asked.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default();
        let (fields, socket) = answer.trim_end().split_once('\n').unwrap_or_default();
        match fields.splitn(4, ' ').collect::<Vec<_>>()[..] {
            [id, server_pid, pane_pid, command] if id.starts_with('%') => Self {
                pane: id.into(),
                socket: Some(socket.into()),
                server_pid: server_pid.parse().ok(),
                pane_pid: pane_pid.parse().ok(),
                command: Some(command.into()),
            },
            _ => Self { pane: pane.into(), ..Self::default() },
        }
    }
}
