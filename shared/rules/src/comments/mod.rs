//! A task's comments, as they are shown.

mod open;
mod rows;

pub use open::{Comments, comments_for};
pub use rows::{CommentRow, CommentState, ReplyRow, VerdictRow, comment_rows};
