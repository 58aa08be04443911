//! Facts about agents' sessions, and whoever is parked.

mod activity;
mod address;
mod naming;
mod parks;
mod registration;
mod starts;

pub use activity::{Activity, Doing, Failing};
pub use address::{Agent, Pane, PidOrigin, Thread};
pub use naming::with_agents_named;
pub use parks::{Focus, Park, ParkReason};
pub use registration::{Registration, SessionEdit, SessionEnd, SessionStatus};
pub use starts::{AgentExit, AgentStart, Duty, Ending};
