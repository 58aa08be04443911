//! Track memory: a curated summary of a line of work, backed by facts. It holds no transcript and no prompt.

mod briefing;
mod packet;
mod refresh;
mod report;

pub use briefing::briefing_of;
pub use packet::{DEFAULT_BUDGET, Packet, memory_packet};
pub(crate) use refresh::draw_from_facts;
pub use report::{EntryRow, TrackReport, TrackTask, track_ids, track_memory, track_report, track_reports};
