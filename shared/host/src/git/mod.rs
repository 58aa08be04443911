//! What git says about a task. Commands record it as a sighting, so that no rule has to run git.

mod approach;
mod early_parts;
mod files;
mod inquiry;
mod look;
mod merged;
mod names;
mod repo;
mod reviewing;
mod rules;
mod search;
mod stack;
mod surveys;
mod workplaces;

pub use inquiry::{Inquiry, Purpose};
pub use look::Seen;
pub use repo::{Opened, ProjectRepo, refs_stamp, trunk_to_name};
pub use workplaces::{Remote, Workplace};
