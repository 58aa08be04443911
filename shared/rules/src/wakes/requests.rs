//! Work that nobody is there to hear of.

use std::collections::BTreeMap;

use fairway_model::review::ReviewStatus;
use fairway_model::{Party, Role, TaskId};
use fairway_state::View;

use crate::review::is_unattended;
use crate::tasks::is_ready;
use crate::waits::{ReviewWait, WaitKind, waits_of};

/// A warning for a request that has not arrived, and that nobody is there to hear.
pub fn unheard(wait: &ReviewWait) -> Option<String> {
    let ReviewWait { task_id, domain, .. } = wait;
    (wait.is_owed && wait.hearing.is_none())
        .then(|| format!("nobody is there to hear the request for the {domain} review of {task_id}"))
}

/// The roles that have a ready task or an untold handback, and nobody to hear of it.
pub fn unattended_roles(view: View<'_>) -> BTreeMap<Role, Vec<&TaskId>> {
    let mut work: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for task in view.open_tasks() {
        let handbacks = waits_of(view, &task.id().into()).into_iter().filter(|wait| {
            wait.kind == WaitKind::CompletionHandback
                && !wait.settled
                && wait.delivery_status == Some(ReviewStatus::HandoffRecorded)
        });
        let handed_to = handbacks.filter_map(|wait| match wait.recipient {
            Party::Role(role) => Some(role),
            Party::Session(_) | Party::User(_) | Party::Escalation => None,
        });
        for role in handed_to.chain(is_ready(view, task).then(|| task.role.clone())) {
            work.entry(role).or_default().push(task.id());
        }
    }
    work.retain(|role, _| is_unattended(view, role));
    work
}
