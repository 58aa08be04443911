//! Facts about telling someone their news.

mod attempt;
mod health;
mod news;
mod offer;
mod outcome;

pub use attempt::{Retry, RetryCause, WakeAttempt};
pub use health::WatcherHealth;
pub use news::NewsKind;
pub use offer::Offer;
pub use outcome::Outcome;
