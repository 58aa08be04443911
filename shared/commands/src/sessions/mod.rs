//! Registering and ending sessions.

mod attendance;
mod cleared;
mod parks;
mod reconcile;
mod register;
mod turns;

pub use attendance::{Attendance, attend, known_session};
pub use cleared::{count_cleared, note_cleared};
pub(crate) use parks::leave_finished_tasks;
pub use reconcile::reconcile_sessions;
pub(crate) use register::{attach_session, find_session, keep_session_reachable};
pub use register::{end_session, upsert_session};
pub use turns::{WAKES_IN_A_ROW, count_idle_wakes, idle_wakes, leave, note_activity};
