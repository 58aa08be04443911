//! One surface for everything that waits: reviews, handbacks, monitors, sessions, memory, and waits added by hand.

mod added;
mod authors_turn;
mod budgets;
mod closeout;
mod conditions;
mod handbacks;
mod json;
mod monitors;
mod pull_request;
mod review_news;
mod review_waits;
mod rework;
mod row;
mod sessions;
mod stalls;
mod surface;
mod turn;
mod urgency;

pub use added::added_row;
pub(crate) use authors_turn::{awaits_an_answer, is_authors_turn};
pub use closeout::{closing_advice, may_close_out};
pub(crate) use handbacks::handback_row;
pub use monitors::{MonitorRow, monitor_rows, run_row};
pub use pull_request::awaits_a_poll;
pub(crate) use pull_request::is_left_to_the_forge;
pub(crate) use review_news::{request_of, verdict_step};
pub use review_waits::{ReviewWait, ReviewWaitFilter, ReviewWaitState, list_review_waits, review_waits};
pub(crate) use rework::rework_step;
pub use row::{Action, Cause, Wait, WaitKind, WaitState};
pub use surface::{WaitFilter, list_waits, reach_for, signature_of, turns_of, wait_matches, waits_of};
pub use turn::Turn;
pub use urgency::Urgency;
