//! What facts fold into. A fold knows no config, so an edited config never rewrites the past.

mod changes;
mod holds;
mod in_parallel;
mod mailbox;
mod party;
mod project;
mod reads;
mod replay;
mod task;
mod tasks;
mod texts;
mod track;
mod view;
mod world;

pub use changes::Changes;
pub use holds::Holds;
pub use in_parallel::WORTH_THREADS;
pub use mailbox::{Added, Mailbox};
pub use party::{Contact, ENDED_SESSIONS_KEPT, Presence, Roster, SessionHistory, Tie};
pub use project::ProjectState;
pub use reads::{Reads, Source};
pub use replay::Replay;
pub use task::{AgentRun, MonitorRun, Round, RoundSpan, Task, Thread};
pub use tasks::Tasks;
pub use texts::{Texts, rewords};
pub use track::{Entry, Track};
pub use view::{Snapshot, View};
pub use world::World;
