//! Everything about one task.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Checkpoint, Evidence, Gate, Handoff, Task, TaskRecord, Transition};
use crate::git::Sighting;
use crate::review::{Notification, NotificationState, Policy, Review, ReviewWait};
use crate::sessions::SessionRow;
use crate::usage::Usage;
use crate::waits::{Handback, Settled, Wait};
use crate::{Domain, Event, Recorded, Role, Status, TaskId, TrackId, View, facts_of};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct TaskDetail {
    pub task: TaskRecord,
    pub tracks: Vec<TrackId>,
    pub unmet_dependencies: Vec<TaskId>,
    pub review_policy: Policy,
    pub missing_review_domains: Vec<Domain>,
    pub review_waits: Vec<ReviewWait>,
    /// Open waits of every kind.
    pub waits: Vec<Wait>,
    pub gates: Vec<Gate>,
    pub git: Option<Sighting>,
    pub transitions: Vec<Recorded<Transition>>,
    pub evidence: Vec<Recorded<Evidence>>,
    pub handoffs: Vec<Recorded<Handoff>>,
    pub reviews: Vec<Recorded<Review>>,
    /// Wakes are among them, on the `coordinator` domain.
    pub notifications: Vec<Recorded<Notification>>,
    pub checkpoints: Vec<Recorded<Checkpoint>>,
    pub completion_handbacks: Vec<Recorded<Handback>>,
    pub sessions: Vec<SessionRow>,
    pub usage: Vec<Recorded<Usage>>,
    pub advice: Vec<crate::advisory::AdviceRow>,
}

impl Task {
    /// Every change of status, whether by `set-status`, a claim or an import.
    pub fn transitions(&self) -> Vec<Recorded<Transition>> {
        let mut status = Status::known(Status::TODO);
        let moves = self.facts.iter().filter_map(|fact| {
            let plain = |to: &Status, finished, reason: &Option<String>| Transition {
                finished,
                reason: reason.clone(),
                ..Transition::plain(status.clone(), to.clone())
            };
            let transition = match &fact.event {
                Event::StatusChanged(transition) => (**transition).clone(),
                Event::Claimed(claim) => plain(&claim.status, false, &claim.reason),
                Event::StateImported(state) => plain(&state.status, state.completed_at.is_some(), &None),
                _ => return None,
            };
            status = transition.to_status.clone();
            Some(fact.recorded(transition))
        });
        moves.collect()
    }

    pub fn notifications(&self) -> impl Iterator<Item = Recorded<Notification>> {
        self.facts.iter().filter_map(|fact| match &fact.event {
            Event::Notified(notification) => Some(fact.recorded((**notification).clone())),
            Event::Wake(wake) => Some(fact.recorded(wake.as_notification()?)),
            Event::WaitSettled(settlement) if settlement.how == Settled::Acknowledged => {
                let acknowledged = Notification::new(Role::coordinator().as_domain(), NotificationState::Acknowledged);
                Some(fact.recorded(Notification { reason: Some(settlement.wait_id.clone()), ..acknowledged }))
            }
            _ => None,
        })
    }
}

impl View<'_> {
    pub fn task_detail(&self, task: &Task) -> TaskDetail {
        let readiness = self.merge_readiness(task);
        TaskDetail {
            task: task.record.clone(),
            tracks: self.tracks_of(task),
            unmet_dependencies: self.unmet_dependencies(&task.dependencies).into_iter().cloned().collect(),
            review_policy: readiness.review_policy,
            missing_review_domains: readiness.missing_review_domains,
            review_waits: self.review_waits(task),
            waits: self.waits_of(&task.id().into()).into_iter().filter(|wait| !wait.settled).collect(),
            gates: readiness.gates,
            git: readiness.git,
            transitions: task.transitions(),
            evidence: task.evidence().map(Recorded::cloned).collect(),
            handoffs: facts_of!(task, Handoff).map(Recorded::cloned).collect(),
            reviews: facts_of!(task, Reviewed).map(Recorded::cloned).collect(),
            notifications: task.notifications().collect(),
            checkpoints: task.checkpoints().map(Recorded::cloned).collect(),
            completion_handbacks: facts_of!(task, Handback).map(Recorded::cloned).collect(),
            sessions: self.sessions_on(task.id()).collect(),
            usage: facts_of!(task, Usage).map(Recorded::cloned).collect(),
            advice: self.advice_on(task),
        }
    }
}
