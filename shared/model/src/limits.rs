//! Input past these limits is refused at once.

use crate::Error;

pub const TEXT_BYTES: usize = 256 * 1024;

/// All the texts of one fact together.
pub const FACT_BYTES: usize = 16 * 1024 * 1024;

pub const BACKLOG_BYTES: usize = 256 * 1024 * 1024;

pub const CONFIG_BYTES: usize = 1024 * 1024;

pub const TASKS: usize = 1_000_000;

/// The plan, the dashboard and the watcher hold all of these in memory.
pub const OPEN_TASKS: usize = 100_000;

pub const NESTING: usize = 64;

pub const REPLY_BYTES: usize = 1024 * 1024;

pub fn too_many_tasks() -> Error {
    Error::refused(format!("that is more than the limit of {TASKS} tasks"))
}

pub fn too_many_open_tasks() -> Error {
    Error::refused(format!("that is more than the limit of {OPEN_TASKS} unfinished tasks"))
        .hint("finish or cancel some, or keep the rest in a project of its own")
}
