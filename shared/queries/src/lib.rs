//! Questions that take more than one read. Each loads what a rule needs, and calls it.

mod advice;
mod graph;
mod plan;
mod reports;
mod search;
mod sessions;
mod tasks;
mod tracks;
mod tree;
mod why;

pub use advice::{Needs, advice_packet, check_advice, prepare_case};
pub use graph::{GraphOf, GraphTasks, read_graph};
pub use plan::{plan_options, read_plan, read_plan_for};
pub use reports::{read_team, scope_of};
pub use search::{Hit, HitKind, find_subjects, search};
pub use sessions::{no_such_session, read_sessions};
pub use tasks::{ListedTask, Listing, ReadyFilter, list_tasks, members_of_track, ready_tasks, with_stops};
pub use tracks::{read_briefing, read_tracks, track_snapshot};
pub use tree::{Progress, TreeRow, progress_among, progress_of, read_tree};
pub use why::snapshot_for_why;
