//! One task, explained.

mod answers;
mod asker;
mod detail;
mod stops;
mod why;

pub use answers::{Answer, answers_on};
pub use asker::Asker;
pub use detail::{TaskDetail, task_detail};
pub use stops::what_stops;
pub(crate) use stops::why_reopened;
pub use why::{FactLine, Link, Why, explain_why, first_unmet};
