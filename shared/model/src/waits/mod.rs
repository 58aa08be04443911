//! Facts about waiting.

mod added;
mod handbacks;
mod monitors;

pub use added::{About, AddedWait, Condition, Settled, Settlement};
pub use handbacks::{CompletionState, Handback, Supersession};
pub use monitors::{Monitor, MonitorKind, MonitorOutcome, MonitorResult};
