//! When an approval no longer stands.

use fairway_model::git::short;
use fairway_state::{Round, Task};

/// Why the round's approval is not one of the task as it is now.
pub fn lapse_of(task: &Task, round: &Round) -> Option<String> {
    let domain = &round.approval()?.domain;
    if round.criteria_changed {
        return Some(format!("the acceptance criteria have changed since {domain} approved"));
    }
    let seen = task.sighting()?.fact;
    let now = seen.content.as_ref()?;
    match &round.approval()?.content {
        None => {
            now.patch_id.as_ref().map(|_| format!("{domain} approved no commit, and the task is at {}", now.commit))
        }
        Some(approved) if seen.covers(approved) => None,
        // It stands for what was routed, and the gate on the base holds the rest.
        Some(approved) if task.routed_content().is_some_and(|it| seen.is_stacked_as(it) && it.same_as(approved)) => {
            None
        }
        Some(approved) => Some(match approved.base.as_deref().filter(|_| approved.commit == now.commit) {
            Some(base) => format!(
                "{domain} approved only what it adds to commit {}, which is not on {} yet",
                short(base),
                seen.trunk_name()
            ),
            None => format!("{domain} approved commit {}, but the task is at {}", approved.commit, now.commit),
        }),
    }
}
