//! Which news is due to whom, and the record of who was told. Sending is the watcher's job.

mod addressee;
mod attempt;
mod awaited;
mod list;
mod mute;
mod news;
mod offers;
mod plan;
mod requests;
mod retry;
mod task_news;

pub use addressee::Addressee;
pub use attempt::{adds_nothing, attempt_at, notice_of};
pub use awaited::{is_kept_waiting, is_kept_waiting_by};
pub use list::{WakeFilter, WakeRow, WakeState, list_wakes, wake_rows};
pub use mute::{Mute, muted_until};
pub use news::{News, add_reviewers_reason, concerns, hands_over_window, news_among, news_of};
pub(crate) use news::{has_left, ready_news};
pub(crate) use offers::is_offered_to_another;
pub use offers::{ReadyTasks, Standing, Taker, could_review, has_another_taker, is_still_news};
pub use plan::{Repeat, Wake, due_wakes, is_being_pulled, parks_on, plan_wakes, session_woken_by};
pub use requests::{unattended_roles, unheard};
pub use retry::Escalation;
