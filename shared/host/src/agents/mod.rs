//! The agent CLIs on this machine: how each was started, and what its own records show.

mod hook_trust;
mod interface;
mod keyboard;
mod launch;
mod process;
mod records;
mod running;
mod tokens;

pub use hook_trust::{CodexHook, codex_hooks};
pub use interface::interface_of;
pub use keyboard::Keyboard;
pub use launch::{Launch, Reported, logs_an_agent_in, steers_an_agent};
pub use process::{SHELLS, enclosing_agents};
pub use records::{AgentRecords, Interruptions, TurnState};
pub use running::{may_run_headless, may_run_in};
pub use tokens::TokenRecords;
