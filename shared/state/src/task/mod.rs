//! A task as the fold of its facts.

mod authors;
mod comments;
mod forge;
mod handbacks;
mod history;
mod involved;
mod monitors;
mod remedies;
mod round_spans;
mod rounds;
mod runs;
mod started;
mod timeline;
mod work;

pub use comments::Thread;
pub use history::Task;
pub use monitors::MonitorRun;
pub use round_spans::RoundSpan;
pub use rounds::Round;
pub use runs::AgentRun;
