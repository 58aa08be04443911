//! The agent CLIs on this machine: how each was started, and what its own records show.

mod interface;
mod keyboard;
mod launch;
mod process;
mod records;
mod tokens;

pub use interface::interface_of;
pub use keyboard::Keyboard;
pub use launch::{Launch, Reported, state_folder};
pub use process::{SHELLS, enclosing_agents};
pub use records::{AgentRecords, Interruptions, TurnState};
pub use tokens::TokenRecords;
