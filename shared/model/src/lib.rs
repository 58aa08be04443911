//! Fairway's vocabulary: ids, facts and config types. It holds no rule.

#[macro_use]
pub mod text;

mod actor;
pub mod adoption;
pub mod advisory;
mod caller;
pub mod config;
mod error;
mod facts;
pub mod failures;
pub mod forge;
pub mod git;
mod hints;
mod layout;
pub mod limits;
mod lists;
pub mod live;
pub mod memory;
mod names;
mod news_key;
pub mod outputs;
pub mod review;
mod sequence;
pub mod sessions;
pub mod spending;
mod step;
mod step_sentence;
mod step_tools;
mod subject;
mod summary;
pub mod tasks;
mod time;
pub mod usage;
mod wait_id;
pub mod waits;
pub mod wakes;

pub use actor::{Actor, Origin};
pub use caller::Caller;
pub use error::{Error, ErrorKind, Result};
pub use facts::{Event, Fact};
pub use layout::Layout;
pub use names::{CheckName, Domain, MonitorId, Role, SessionId, Status, TaskId, TrackId};
pub use news_key::{NewsKey, Occasion};
pub use sequence::{Recorded, Seq, Stamp};
pub use step::{EvidenceNeeds, NextStep};
pub use step_sentence::StepFields;
pub use step_tools::{Interface, ToolUse, flags_as_arguments};
pub use subject::{Party, Subject};
pub use time::{ManualClock, Span, Time, When};
pub use wait_id::WaitId;
