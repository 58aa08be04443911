//! Which wakes a command is about.

use fairway_shared::waits::WaitKind;
use fairway_shared::wakes::{News, Reach, WakePlan};
use fairway_shared::{Subject, TaskId, View};

#[derive(Debug, Clone, Default)]
pub struct Selection {
    pub task: Option<TaskId>,
    /// With none, every kind.
    pub kinds: Vec<WaitKind>,
    /// These two name who stands in for a recipient that cannot be reached.
    pub target: Option<String>,
    pub provider: Option<String>,
}

impl Selection {
    pub(super) fn plan(&self, view: View<'_>, subject: &Subject) -> WakePlan {
        if self.task.as_ref().zip(subject.task_id()).is_some_and(|(wanted, id)| wanted != id) {
            return WakePlan::default();
        }
        let wanted = |news: &News| {
            (self.task.is_none() || news.wait.task_id == self.task)
                && (self.kinds.is_empty() || self.kinds.contains(&news.wait.kind))
        };
        let mut plan = view.plan_wakes(subject, wanted);
        if let Some(target) = &self.target {
            for wake in plan.wakes.iter_mut().filter(|wake| !wake.address().is_some_and(|to| to.has_transport())) {
                let address = view.address_named(self.provider.as_deref(), target);
                wake.reach = Some(Reach { address, stand_in: true });
            }
        }
        plan
    }
}
