//! Changing a track's memory.

mod change;
mod refresh;

pub use change::{MemoryMode, MemoryRequest, change_memory};
