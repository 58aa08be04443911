//! What git says about a task. Commands record it as a sighting, so that no rule has to run git.

mod look;
mod patch;
mod repo;

pub use look::{content_of, head_commit, look};
pub use repo::Repo;
