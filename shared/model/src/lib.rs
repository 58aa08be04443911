//! Fairway's vocabulary: ids, facts and config types. It holds no rule.

#[macro_use]
pub mod text;

pub mod adoption;
pub mod advisory;
mod caller;
pub mod config;
mod error;
mod facts;
pub mod failures;
pub mod git;
pub mod limits;
pub mod live;
pub mod memory;
mod names;
pub mod outputs;
pub mod review;
mod sequence;
pub mod sessions;
mod subject;
mod summary;
pub mod tasks;
mod time;
pub mod usage;
pub mod waits;
pub mod wakes;

pub use caller::Caller;
pub use error::{Error, ErrorKind, Result};
pub use facts::{Event, Fact};
pub use names::{Domain, MonitorId, Role, SessionId, Status, TaskId, TrackId};
pub use sequence::{Recorded, Seq, Stamp};
pub use subject::{Party, Subject};
pub use time::{ManualClock, Span, Time, When};
