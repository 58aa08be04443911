//! The user's list of projects: changing it, and how each of them stands. No MCP tool may call what changes it.

mod change;
mod list_file;
mod standing;

pub use change::{AddedProject, RemovedProject, Wanted, add_project, remove_project};
pub use standing::{ListedProject, examine_listing, list_projects};
