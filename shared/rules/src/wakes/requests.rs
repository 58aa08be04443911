//! How a reviewer will hear of a request.

use fairway_state::{Task, View};

use crate::waits::ReviewWait;

pub fn told_by(_: View<'_>, _: &Task, wait: &ReviewWait, watcher_sends: bool) -> Option<String> {
    wait.hearing.as_ref().map(|hearing| hearing.describe(watcher_sends))
}

/// A warning for a request that has not arrived, and that nobody is there to hear.
pub fn unheard(wait: &ReviewWait) -> Option<String> {
    let ReviewWait { task_id, domain, .. } = wait;
    (wait.is_owed && wait.hearing.is_none())
        .then(|| format!("nobody is there to hear the request for the {domain} review of {task_id}"))
}
