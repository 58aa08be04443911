//! Facts about reviews.

mod changes;
mod comments;
mod merge_order;
mod notifications;
mod verdicts;

pub use changes::{ChangedFile, ChangedFiles, Rework};
pub use comments::{Comment, CommentNumber, CommentResolution, place_in_code};
pub use merge_order::{MergeOrder, Rival};
pub use notifications::{Notification, NotificationState, ReviewStatus};
pub use verdicts::{Ask, Dismissal, DroppedDomains, Review, Routing, Verdict};
