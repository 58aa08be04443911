//! What a command does: from a view and a request, the events to append or the reason to refuse.

pub mod budgets;
pub mod claim;
pub mod comments;
mod decision;
pub mod definition;
pub mod follow_ups;
pub mod forge;
pub mod handbacks;
mod holding;
pub mod memory;
pub mod merge_order;
pub mod nudges;
pub mod phases;
pub mod routing;
pub mod sessions;
pub mod status;
pub mod verdict;
pub mod waits;
pub mod withdrawal;

pub use decision::Decision;
pub mod tracks;
