//! Asking for reviews, and giving them.

mod routing;
mod verdicts;

pub(crate) use routing::route_leniently;
pub use routing::{Asked, RouteOutcome, route_review};
pub use verdicts::{ReviewOutcome, ReviewRequest, record_notification, record_review};
