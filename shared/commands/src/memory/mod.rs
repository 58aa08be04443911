//! Changing a track's memory.

mod change;

pub use change::change_memory;
pub use fairway_rules::decisions::memory::{MemoryMode, MemoryRequest};
