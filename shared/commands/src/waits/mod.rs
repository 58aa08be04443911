//! Adding and settling waits.

mod added;
mod handbacks;
mod monitors;
mod nudge;

pub(crate) use added::find_wait;
pub use added::{Selection, WaitRequest, add_wait, answer_wait, settle_waits};
pub use fairway_rules::decisions::handbacks::HandbackRequest;
pub use handbacks::{HandbackOutcome, record_handback, supersede_handback};
pub use monitors::{record_monitor_result, start_monitor};
pub use nudge::{NudgeOutcome, nudge};
