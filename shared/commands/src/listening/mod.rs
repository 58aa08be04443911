//! Waiting for one's own news.

mod landing;
mod listener;
mod patience;

pub use landing::let_wakes_land;
pub use listener::{Listener, focus_on_wait, park_caller};
pub use patience::persist;
