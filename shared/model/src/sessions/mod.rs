//! Facts about agents' sessions, and whoever is parked.

mod address;
mod parks;
mod registration;

pub use address::{Agent, Pane, PidOrigin, Thread};
pub use parks::{Focus, Park};
pub use registration::{Registration, SessionEdit, SessionEnd, SessionStatus};
