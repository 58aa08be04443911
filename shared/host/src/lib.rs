//! This machine: git, processes, tmux and the environment. It knows nothing of the store.

mod address;
mod agents;
mod caller;
mod environment;
mod files;
mod git;
mod handicaps;
mod machine;
mod process;
mod state_folder;

pub use address::{identify_pane, inherited_threads, own_pane, own_thread, with_address_from_environment};
pub use agents::{
    AgentRecords, CodexHook, Interruptions, Keyboard, Launch, Reported, SHELLS, TokenRecords, TurnState, codex_hooks,
    enclosing_agents, interface_of, logs_an_agent_in, may_run_headless, may_run_in, steers_an_agent,
};
pub use caller::local_caller;
pub use environment::{has_a_screen, parsed_variable, variable};
pub use fairway_git::mend_path;
pub use files::{replace_note, replace_private, replace_shared};
pub use git::{Inquiry, Opened, ProjectRepo, Purpose, Remote, Seen, Workplace, refs_stamp, trunk_to_name};
pub use handicaps::handicaps;
pub use process::{ProcessTable, is_gone};
pub use state_folder::state_folder;
