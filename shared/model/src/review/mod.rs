//! Facts about reviews.

mod notifications;
mod verdicts;

pub use notifications::{Notification, NotificationState, ReviewStatus};
pub use verdicts::{Ask, Review, Routing, Verdict};
