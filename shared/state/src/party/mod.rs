//! Parties as the folds of their facts.

mod contact;
mod history;
mod presence;
mod roster;
mod trail;

pub use contact::Contact;
pub(crate) use contact::Footprint;
pub use history::SessionHistory;
pub use presence::Presence;
pub use roster::{ENDED_SESSIONS_KEPT, Roster, Tie};
