//! One thing that someone should do, and every such thing about one task.

use fairway_model::{
    NextStep, SessionId, Status, StepFields, Subject, TaskId, Time, WaitId, facts_of, text, vocabulary,
};
use fairway_state::{Task, View};
use schemars::JsonSchema;
use serde::Serialize;

use super::findings::task_findings;
use crate::gates::cancelled_dependencies;

use crate::review::policy_of;
use crate::waits::closing_advice;
use crate::waits::{Action, Turn, Wait, WaitKind, WaitState, waits_of};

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
}

impl From<Wait> for PlanAction {
    fn from(wait: Wait) -> Self {
        let untold = matches!(wait.action, Action::DeliverNotification | Action::Reroute) && wait.expires_at.is_some();
        let class = match wait.state {
            _ if wait.kind == WaitKind::Review && !wait.blocking => Class::Waiting,
            _ if wait.needs_person() => Class::NeedsPerson,
            _ if wait.kind == WaitKind::TrackMemory => Class::Upkeep,
            _ if wait.action == Action::ResolveBlocker => Class::Blocked,
            WaitState::NotificationFailed => Class::NotificationFailed,
            WaitState::Stale => Class::Stale,
            WaitState::Ready | WaitState::Acknowledged => Class::Actionable,
            WaitState::Pending if untold => Class::Actionable,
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

/// Everything that someone should do about a task, most urgent first. An unfinished task has at least one.
pub fn actions_on(view: View<'_>, task: &Task) -> Vec<PlanAction> {
    let mut subjects = vec![task.id().into()];
    subjects.extend(view.sessions_attached(task.id()).map(|(id, ..)| Subject::from(id)));
    let waits = subjects.iter().flat_map(|subject| waits_of(view, subject)).filter(|wait| !wait.settled);
    let mut actions: Vec<_> = waits.map(PlanAction::from).collect();
    add_own_actions(view, task, &mut actions);
    actions.sort_by_key(|action| action.priority);
    actions
}

/// Adds, to the actions of a task's waits, those that come from the task itself.
pub(super) fn add_own_actions(view: View<'_>, task: &Task, actions: &mut Vec<PlanAction>) {
    if view.is_finished(task) {
        return;
    }
    // A review that was not or cannot be asked for stops no work, but a task in review has nothing else to wait for.
    let in_review = task.status.is(Status::REVIEW);
    let waiting = actions
        .iter()
        .any(|action| in_review || action.classification != Class::Active && action.action != Action::MappingRequired);
    actions.extend(task_findings(view, task, waiting));
    if !waiting || task.status.is(Status::BLOCKED) || task.status.is(Status::TODO) {
        actions.insert(0, next_step(view, task).on(task.id()));
    }
}

fn next_step(view: View<'_>, task: &Task) -> PlanAction {
    let (id, unmet) = (task.id(), view.unmet_dependencies(&task.dependencies));
    let step = |class, action, reason: String, command: NextStep| {
        PlanAction::new(class, action, task.owner.clone(), task.status_since.at, reason, command)
    };
    match task.status.as_str() {
        Status::BLOCKED => {
            let cause = facts_of!(task, StatusChanged).next_back().and_then(|change| change.fact.reason.as_deref());
            let reason = format!("blocked: {}", text::excerpt(cause.unwrap_or("no reason was given"), 300));
            step(Class::Blocked, Action::ResolveBlocker, reason, NextStep::Unblock(id.clone()))
        }
        Status::TODO if unmet.is_empty() => step(
            Class::Ready,
            Action::ClaimTask,
            match text::abridged(&Vec::from_iter(cancelled_dependencies(view, task)), 5) {
                none if none.is_empty() => "ready, and nobody has claimed it".into(),
                cancelled => format!("ready only because its dependency {cancelled} was cancelled"),
            },
            NextStep::Claim { task: id.clone(), role: Some(task.role.clone()) },
        ),
        Status::TODO => step(
            Class::Waiting,
            Action::AwaitDependency,
            format!("it depends on {}", text::abridged(&unmet, 5)),
            NextStep::Why(unmet[0].clone()),
        ),
        Status::REVIEW => {
            let (action, reason, command) = closing_advice(view, task, "no review is outstanding");
            step(Class::Actionable, action, reason, command.unwrap_or(NextStep::MergeReady(id.clone())))
        }
        _ => step(
            Class::Active,
            Action::ContinueWork,
            format!("{} is working on it", task.claimant.as_deref().unwrap_or(task.owner.as_str())),
            finishing_command(view, task).after("finish the work, and commit it"),
        ),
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
