//! What git shows of a piece of work: its content, and whether that is on the trunk.
//!
//! Agents can write the repo and its config, and callers run outside their sandbox. So the repo itself is asked only
//! for refs and settings. Everything else runs in a scratch repo that borrows its objects, where no hook, filter, merge
//! driver or remote is defined. Only a worktree, with its branch, is ever written to the repo.

mod arrival;
mod change;
mod checkout;
mod copies;
mod error;
mod files;
mod moves;
mod parts;
mod program;
mod reading;
mod reflog;
mod remainder;
mod repo;
mod riders;
mod scratch;
mod search_path;
mod stopped;
mod trunk;
mod work;
mod worktrees;

pub use checkout::Checkout;
pub use error::{Error, Result};
pub use files::{Uncommitted, uncommitted};
pub use parts::{Change, Diff, Trunk};
pub use reading::{FileSize, Interdiff, Sizes};
pub use repo::{Branch, Repo, Worktree};
pub use search_path::mend_path;
pub use stopped::Stopped;

pub use work::{Standing, Trail, Work};
pub use worktrees::Head;
