//! Facts about live operations.

mod budget;
mod phase;

pub use budget::RetryBudget;
pub use phase::{Phase, WindowPhase};
