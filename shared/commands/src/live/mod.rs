//! Recording live operations. Nothing here executes one.

mod budget;
mod phases;

pub use budget::{BudgetRequest, record_retry_budget};
pub use phases::{PhaseOutcome, record_phase};
