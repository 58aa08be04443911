//! What the plan says of each open task, beside its status.

use std::collections::HashMap;

use fairway_model::tasks::TaskRecord;
use fairway_model::{TaskId, text};
use fairway_rules::coordinator::{Class, PlanAction};
use fairway_rules::tasks::priority_label;
use fairway_rules::waits::{Action, WaitState};

use crate::access::Visit;
use crate::pages::badges::{Badge, status_name};
use crate::pages::rows::action_badge;
use crate::pages::widgets::Page;
use crate::shown::Shown;

pub struct Remarks<'a> {
    p: Page<'a>,
    /// Its most urgent action, if that calls for attention or tells whether it can start.
    next: HashMap<&'a TaskId, &'a PlanAction>,
    /// What it is held or blocked by.
    hindrances: HashMap<&'a TaskId, &'a PlanAction>,
}

impl<'a> Remarks<'a> {
    pub fn of(visit: &'a Visit, p: Page<'a>) -> Self {
        let by_task = |wanted: fn(&PlanAction) -> bool| {
            let actions = visit.picture.plan().actions.iter().rev();
            let actions = actions.filter(|action| wanted(action) && p.sees_action(action));
            actions.filter_map(|action| Some((action.task_id.as_ref()?, action.as_ref()))).collect()
        };
        let next = by_task(|action| {
            action.classification <= Class::Reconcile
                || matches!(action.action, Action::ClaimTask | Action::AwaitDependency)
        });
        let hindrances = by_task(|action| matches!(action.action, Action::AwaitDependency | Action::ResolveBlocker));
        Self { p, next, hindrances }
    }

    pub fn flag(&self, id: &TaskId) -> Option<Badge> {
        let action = self.next.get(id)?;
        let untold = action
            .wait
            .as_ref()
            .filter(|wait| wait.state == WaitState::Pending && !wait.needs_person())
            .and_then(|wait| Badge::contact(wait.delivery_status?, true));
        Some(untold.unwrap_or_else(|| action_badge(action)))
    }

    pub fn hindrance(&self, id: &TaskId) -> Option<String> {
        Some(self.p.brief(self.hindrances.get(id)?.row(self.p.lens).reason))
    }

    pub fn priority(&self, rank: &Option<i64>) -> String {
        rank.map(|rank| priority_label(rank, self.p.view.config)).unwrap_or_default()
    }

    /// All that the task's row shows, and its kind and tags.
    pub fn words_of(&self, task: &TaskRecord) -> String {
        let TaskRecord { owner, status, .. } = task;
        let own = format!("{} {} {owner} {} {}", task.id, task.title, task.kind, text::listed(&task.tags));
        let (flag, hindrance) = (self.flag(&task.id).map(|flag| flag.label), self.hindrance(&task.id));
        let shown = [self.p.say(own), status_name(status), self.priority(&task.priority)];
        text::joined(shown.into_iter().chain(flag).chain(hindrance), " ")
    }
}
