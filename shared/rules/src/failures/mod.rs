//! Known failure routing: sorts failures into classes, and recommends a scoped task for each.

mod classifier;
mod findings;
mod follow_up;

pub use classifier::Classifier;
pub use findings::{Basis, ClassCount, FailureRouting, Finding, SettledBy, failure_routing, open_finding};
pub(crate) use findings::{class_of, findings_of};
pub use follow_up::FollowUp;
