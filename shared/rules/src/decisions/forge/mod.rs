//! What to record of a pull request. Each poll reads all of it again, so whatever one poll misses the next records.

mod reviews;
mod runs;

use fairway_model::{Caller, Event, Fact, Origin};
use fairway_state::{Task, View};

pub use reviews::{LineComment, PullReview, ReviewState, decide_reviews};
pub use runs::{RunReport, decide_runs, unfinished};

/// Leaves `task` as it will be once `event` is recorded, and gives that back.
pub fn suppose(view: View<'_>, caller: &Caller, task: &mut Task, event: Event) -> Event {
    let seq = view.head().max(task.facts.last().map_or(0, |fact| fact.seq)) + 1;
    let (at, actor, subject) = (view.now, caller.actor(), task.id().into());
    task.apply(Fact { seq, at, origin: Origin::bare(actor), subject, event: event.clone() });
    event
}
