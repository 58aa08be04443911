//! What to record of a pull request. Each poll reads all of it again, so whatever one poll misses the next records.

mod reviews;
mod runs;

pub use reviews::{LineComment, PullReview, ReviewState, decide_reviews};
pub use runs::{RunReport, decide_runs, unfinished};
