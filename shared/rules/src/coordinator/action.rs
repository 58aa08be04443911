//! One thing that someone should do, and every such thing about one task.

use fairway_model::{NextStep, SessionId, StepFields, TaskId, Time, WaitId, vocabulary};
use fairway_state::{Task, View};
use schemars::JsonSchema;
use serde::Serialize;

use crate::review::policy_of;
use crate::waits::{Action, Turn, Wait, WaitKind, WaitState};

vocabulary! {
    /// Most urgent first.
    pub enum Class("classification") {
        NeedsPerson = "needs_person",
        NotificationFailed = "notification_failed",
        Stale = "stale",
        /// Someone has news to act on.
        Actionable = "actionable",
        /// The record and the work have drifted apart.
        Reconcile = "reconcile",
        Blocked = "blocked",
        Ready = "ready",
        Upkeep = "upkeep",
        Waiting = "waiting",
        Active = "active",
    }
}

/// Why no agent will move something on.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Halt {
    /// Only a person can do it.
    Person,
    /// It is overdue, or its wake failed.
    Stuck,
    Blocked,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct PlanAction {
    /// Lower goes first. It follows from the classification.
    pub priority: u8,
    pub classification: Class,
    pub action: Action,
    pub actor: Turn,
    pub reason: String,
    #[serde(flatten, serialize_with = "StepFields::of")]
    #[schemars(with = "StepFields")]
    pub suggested_command: Option<NextStep>,
    pub since: Time,
    pub task_id: Option<TaskId>,
    pub session_id: Option<SessionId>,
    pub wait_id: Option<WaitId>,
    /// The row of `wait list` that it comes from.
    pub wait: Option<Wait>,
}

impl PlanAction {
    pub fn new(
        classification: Class,
        action: Action,
        actor: impl Into<Turn>,
        since: Time,
        reason: impl Into<String>,
        command: impl Into<Option<NextStep>>,
    ) -> Self {
        Self {
            priority: (classification as u8 + 1) * 10,
            classification,
            action,
            actor: actor.into(),
            reason: reason.into(),
            suggested_command: command.into(),
            since,
            task_id: None,
            session_id: None,
            wait_id: None,
            wait: None,
        }
    }

    pub fn on(self, task: &TaskId) -> Self {
        Self { task_id: Some(task.clone()), ..self }
    }

    /// With some, it waits for a person: the digest, the dashboard's first page and its inbox all go by this.
    pub fn halt(&self) -> Option<Halt> {
        let mut causes = self.wait.iter().flat_map(|wait| &wait.causes);
        match self.classification {
            _ if matches!(self.action, Action::ProvideInput | Action::StartWatcher) => Some(Halt::Person),
            Class::NeedsPerson => Some(Halt::Person),
            Class::NotificationFailed | Class::Stale => Some(Halt::Stuck),
            Class::Blocked => Some(Halt::Blocked),
            Class::Actionable | Class::Reconcile | Class::Ready | Class::Upkeep | Class::Waiting | Class::Active => {
                causes.any(|cause| cause.kind.is_for_a_person()).then_some(Halt::Person)
            }
        }
    }
}

impl From<Wait> for PlanAction {
    fn from(wait: Wait) -> Self {
        let class = match wait.state {
            _ if wait.kind == WaitKind::Review && !wait.blocking => Class::Waiting,
            _ if wait.needs_person() => Class::NeedsPerson,
            _ if wait.kind == WaitKind::TrackMemory => Class::Upkeep,
            _ if wait.action == Action::ResolveBlocker => Class::Blocked,
            WaitState::NotificationFailed => Class::NotificationFailed,
            WaitState::Stale => Class::Stale,
            WaitState::Ready | WaitState::Acknowledged => Class::Actionable,
            WaitState::Pending if wait.is_untold() => Class::Actionable,
            WaitState::Pending if wait.action == Action::DeliverNotification => Class::Active,
            WaitState::Pending | WaitState::Cancelled => Class::Waiting,
        };
        let command = wait.suggested_command.clone();
        Self {
            task_id: wait.task_id.clone(),
            session_id: if let WaitId::Session(id) = &wait.wait_id { Some(id.clone()) } else { None },
            wait_id: Some(wait.wait_id.clone()),
            wait: Some(wait.clone()),
            ..Self::new(class, wait.action, wait.next_actor, wait.since, wait.reason, command)
        }
    }
}

/// What the author runs when the work is done.
pub(super) fn finishing_command(view: View<'_>, task: &Task) -> NextStep {
    match policy_of(view, task).required_domains().next() {
        Some(_) => NextStep::RouteReview(task.id().clone()),
        // Whether it needs a review or a merge depends on what git shows.
        None if task.outsets().next().is_some() => NextStep::MergeReady(task.id().clone()),
        None => NextStep::SetStatus { task: task.id().clone(), status: view.config.states.closing() },
    }
}
