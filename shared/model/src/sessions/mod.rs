//! Facts about agents' sessions, and whoever is parked.

mod activity;
mod address;
mod parks;
mod registration;

pub use activity::{Activity, Doing, Failing};
pub use address::{Agent, Pane, PidOrigin, Thread};
pub use parks::{Focus, Park, ParkReason};
pub use registration::{Registration, SessionEdit, SessionEnd, SessionStatus};
