//! Waiting for one's own news.
//!
//! On Postgres a sleeping agent holds no connection. It leaves a note in a folder of its host, and one of the sleepers
//! follows the log for all. That one removes the note of whoever has a reason to poll, and never hands over news itself.

mod admission;
mod host_folder;
mod host_listener;
mod interest;
mod landing;
mod listener;
mod notes;
mod patience;
mod reasons;
mod sleep;
mod untold;

pub use admission::Admission;
pub use landing::let_wakes_land;
pub use listener::{Listener, focus_on_wait, park_as};
pub use patience::persist;
