//! Every rule, as a pure function of a `View`: folded facts, the config and a time. Nothing here does I/O or reads a clock.

pub mod advisory;
pub mod budget;
pub mod charging;
pub mod comments;
pub mod coordinator;
pub mod decisions;
pub mod explain;
pub mod failures;
pub mod gates;
pub mod live;
pub mod liveness;
pub mod memory;
pub mod reach;
pub mod reports;
pub mod review;
pub mod review_packet;
pub mod sessions;
mod setbacks;
pub mod starts;
pub mod tasks;
pub mod usage;
pub mod waits;
pub mod wakes;
