//! Recording live operations. Nothing here executes one.

mod budget;
mod phases;

pub use budget::record_retry_budget;
pub use fairway_rules::decisions::budgets::BudgetRequest;
pub use phases::{PhaseOutcome, record_phase};
