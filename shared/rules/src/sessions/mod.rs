//! Sessions as they are shown.

mod repair;
mod rows;

pub use repair::{SessionRepair, task_held_by};
pub use rows::{ParkedState, SessionRow, parked_state, session_row, session_rows, sessions_on};
