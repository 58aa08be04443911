//! Input past these limits is refused at once.

pub const TEXT_BYTES: usize = 256 * 1024;

/// All the texts of one fact together.
pub const FACT_BYTES: usize = 16 * 1024 * 1024;

pub const BACKLOG_BYTES: usize = 256 * 1024 * 1024;

pub const CONFIG_BYTES: usize = 1024 * 1024;

pub const TASKS: usize = 1_000_000;

pub const NESTING: usize = 64;

pub const REPLY_BYTES: usize = 1024 * 1024;
