//! What a command does: from a view and a request, the events to append or the reason to refuse.

pub mod budgets;
pub mod handbacks;
pub mod memory;
pub mod nudges;
pub mod waits;
