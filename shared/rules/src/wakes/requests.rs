//! Work that nobody is there to hear of.

use std::collections::BTreeMap;

use fairway_model::review::ReviewStatus;
use fairway_model::{Party, Role, TaskId};
use fairway_state::View;

use crate::review::hearing_of;
use crate::tasks::is_ready;
use crate::waits::{ReviewWait, WaitKind, waits_of};

/// A warning for a request that has not arrived, and that nobody is there to hear.
pub fn unheard(wait: &ReviewWait) -> Option<String> {
    let ReviewWait { task_id, domain, .. } = wait;
    (wait.is_owed && wait.hearing.is_none())
        .then(|| format!("nobody is there to hear the request for the {domain} review of {task_id}"))
}

/// Whether no agent of the role is listening, has asked for news lately, or can be woken.
pub fn is_unattended(view: View<'_>, role: &Role) -> bool {
    let is_deaf = |role: &Role| hearing_of(view, &role.as_domain(), role).is_none();
    if !role.is_anyone() {
        return is_deaf(role);
    }
    let played = view.parties().filter_map(|(_, presence)| presence.role()).filter(|role| **role != Role::agent());
    let configured = view.config.roles.iter().map(|role| &role.name);
    played.chain(configured).filter(|role| view.config.is_author(role)).all(is_deaf)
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
