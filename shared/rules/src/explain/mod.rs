//! One task, explained.

mod detail;
mod why;

pub use detail::{TaskDetail, task_detail};
pub use why::{FactLine, Link, Why, explain_why, first_unmet};
