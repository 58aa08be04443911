//! Which agents the watcher is to start, and what it makes of their exits. Starting them is the watcher's job.

mod endings;
mod errands;
mod queue;

pub use endings::{Exited, has_fallen_silent, judge_exit};
pub use errands::{Errand, due_errands};
pub use queue::{StartQueue, running_as};
