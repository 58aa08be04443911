//! Requests for review that will not be heard.

use crate::waits::ReviewWait;

/// A warning for a request that has not arrived, and that nobody is there to hear.
pub fn unheard(wait: &ReviewWait) -> Option<String> {
    let ReviewWait { task_id, domain, .. } = wait;
    (wait.is_owed && wait.hearing.is_none())
        .then(|| format!("nobody is there to hear the request for the {domain} review of {task_id}"))
}
