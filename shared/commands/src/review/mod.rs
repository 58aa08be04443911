//! Asking for reviews, and giving them.

mod comments;
mod packet;
mod routing;
mod verdicts;

pub use comments::{CommentRequest, read_comments, record_comment};
pub use fairway_rules::decisions::verdict::ReviewRequest;
pub use packet::read_review_packet;
pub use routing::{Asked, RouteOutcome, route_review};
pub use verdicts::{ReviewOutcome, record_notification, record_review, record_review_with_comments};
