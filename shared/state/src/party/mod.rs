//! Parties as the folds of their facts.

mod presence;
mod roster;

pub use presence::Presence;
pub use roster::{Roster, Tie};
