//! The task that a finding calls for. It is only recommended, until someone applies it.

use fairway_model::failures::{FailureClass, FindingId};
use fairway_model::{Domain, Role, Stamp, Status, TaskId};
use fairway_state::{Task, View};
use schemars::JsonSchema;
use serde::Serialize;

use crate::review::policy_of;
use crate::tasks::allows_task_id;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct FollowUp {
    /// With none, applying takes the next free number after the failed task's id.
    pub task_id: Option<TaskId>,
    pub route: &'static str,
    pub title: String,
    pub kind: String,
    pub role: Role,
    pub review_domains: Vec<Domain>,
    pub allowed_changes: &'static str,
    pub acceptance_check: &'static str,
    pub forbidden_actions: &'static str,
}

/// A follow-up answers for every failure of its class up to the moment when it is delivered.
pub(super) fn follow_up_covering(view: View<'_>, task: &Task, class: FailureClass, failure: Stamp) -> Option<TaskId> {
    let id = FindingId { task_id: task.id().clone(), class }.to_string();
    let applied = task.applied_follow_ups().filter(|(finding, _)| *finding == id).map(|(_, id)| id.clone());
    // Classes share prefixes, so that id may have been applied for another.
    let by_hand =
        task.conventional_follow_up(class).filter(|id| task.applied_follow_ups().all(|(_, other)| other != id));
    applied.chain(by_hand).find(|id| {
        view.task(id).is_ok_and(|follow_up| {
            let in_time = !view.is_finished(follow_up) || follow_up.status_since.seq > failure.seq;
            in_time && !follow_up.status.is(Status::CANCELLED)
        })
    })
}

pub(super) fn follow_up_for(view: View<'_>, task: &Task, class: FailureClass) -> Option<FollowUp> {
    let (template, kinds) = (class.template()?, &view.config.task_kinds);
    let usable = |id: &TaskId| view.status_of(id).is_none() && allows_task_id(view.config, id);
    // Classes share prefixes, so one task's second follow-up names its class too.
    let ids = task
        .conventional_follow_up(class)
        .into_iter()
        .flat_map(|id| [Some(id.clone()), format!("{id}-{class}").parse().ok()]);
    let allowed = kinds.allowed.is_empty() || kinds.allowed.iter().any(|kind| kind == template.kind);
    Some(FollowUp {
        task_id: ids.flatten().find(usable),
        route: template.route,
        title: format!("{} for {}", template.title, task.id()),
        kind: if allowed { template.kind.into() } else { kinds.default.clone() },
        role: task.owner.clone(),
        review_domains: policy_of(view, task).required_domains().cloned().collect(),
        allowed_changes: template.may_change,
        acceptance_check: template.acceptance,
        forbidden_actions: "any live or production action, until this task is reviewed",
    })
}
