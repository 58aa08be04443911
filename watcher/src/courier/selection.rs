//! Which wakes a command is about.

use fairway_model::{Role, Subject, TaskId};
use fairway_rules::reach::{Reach, Via, address_named};
use fairway_rules::waits::WaitKind;
use fairway_rules::wakes::{News, Wake, plan_wakes};
use fairway_state::View;

#[derive(Debug, Clone, Default)]
pub struct Selection {
    pub task: Option<TaskId>,
    /// With none, every kind.
    pub kinds: Vec<WaitKind>,
    /// These two name who stands in for a recipient that cannot be reached.
    pub target: Option<String>,
    pub provider: Option<String>,
    /// The roles for which this watcher starts agents. A start carries their wakes.
    pub started: Vec<Role>,
}

impl Selection {
    pub(super) fn admits(&self, news: &News) -> bool {
        (self.task.is_none() || news.wait.task_id == self.task)
            && (self.kinds.is_empty() || self.kinds.contains(&news.wait.kind))
    }

    pub(super) fn plan(&self, view: View<'_>, subject: &Subject) -> Vec<Wake> {
        if self.task.as_ref().zip(subject.task_id()).is_some_and(|(wanted, id)| wanted != id) {
            return Vec::new();
        }
        let mut wakes = plan_wakes(view, subject, |news| self.admits(news));
        wakes.retain(|wake| {
            !wake.address().is_some_and(|to| matches!(&to.via, Via::Start(role) if self.started.contains(role)))
        });
        if let Some(target) = &self.target {
            for wake in wakes.iter_mut().filter(|wake| !wake.address().is_some_and(|to| to.has_transport())) {
                let address = address_named(view, self.provider.as_deref(), target);
                wake.reach = Some(Reach { address, stand_in: true });
            }
        }
        wakes
    }
}
