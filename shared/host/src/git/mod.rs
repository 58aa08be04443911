//! What git says about a task. Commands record it as a sighting, so that no rule has to run git.

mod files;
mod look;
mod names;
mod repo;
mod rules;
mod search;

pub use look::{Inquiry, Purpose, Seen};
pub use repo::{ProjectRepo, refs_stamp, trunk_to_name};
