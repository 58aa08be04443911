//! Asking for reviews, and giving them.

mod routing;
mod verdicts;

pub use fairway_rules::decisions::verdict::ReviewRequest;
pub use routing::{Asked, RouteOutcome, route_review};
pub use verdicts::{ReviewOutcome, record_notification, record_review};
