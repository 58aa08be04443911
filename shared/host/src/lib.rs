//! This machine: git, processes, tmux and the environment. It knows nothing of the store.

mod address;
mod caller;
mod git;
mod launch;
mod process;

pub use address::{identify_pane, own_pane, own_thread, with_address_from_environment};
pub use caller::local_caller;
pub use git::{Inquiry, ProjectRepo, Purpose, Seen, refs_stamp, trunk_to_name};
pub use launch::{Launch, SHELLS, state_folder};
pub use process::{ProcessTable, is_gone};
