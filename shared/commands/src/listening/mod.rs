//! Waiting for one's own news.

mod landing;
mod listener;
mod patience;
mod untold;

pub use landing::let_wakes_land;
pub use listener::{Listener, focus_on_wait, park_as, park_caller};
pub use patience::persist;
