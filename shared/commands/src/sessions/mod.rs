//! Registering and ending sessions.

mod reconcile;
mod register;
mod turns;

pub use reconcile::reconcile_sessions;
pub(crate) use register::{attach_session, find_session, keep_session_reachable};
pub use register::{end_session, upsert_session};
pub use turns::{Attendance, WAKES_IN_A_ROW, attend, count_idle_wakes, idle_wakes, leave};
