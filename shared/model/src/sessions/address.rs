//! Where a session can be woken, and the process that it runs in.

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
    pub fn variable(self) -> &'static str {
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

/// What tells a process from any other with its pid: a later one, or one in another container. Empty without `/proc`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PidOrigin {
    /// A digest of the machine's id, if it has one.
    pub machine: Option<String>,
    pub boot: String,
    pub namespace: String,
    /// In clock ticks since the boot.
    pub started: Option<u64>,
}
