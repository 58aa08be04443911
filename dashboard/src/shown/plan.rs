//! The plan, its actions, and why one task is not done.

use std::collections::BTreeMap;

use fairway_model::{NextStep, Status, TaskId, Time};
use fairway_rules::coordinator::{Class, Plan, PlanAction, actions_on};
use fairway_rules::explain::{Why, explain_why};
use fairway_rules::waits::Action;
use fairway_state::Task;
use schemars::JsonSchema;
use serde::Serialize;

use super::wait::WaitRow;
use super::wording::BEYOND_SCOPE;
use super::{SessionRow, Shown};
use crate::access::Lens;

#[derive(Serialize, JsonSchema)]
pub struct ActionRow {
    pub priority: u8,
    pub classification: Class,
    pub action: Action,
    pub actor: String,
    pub reason: String,
    pub since: Time,
    pub task_id: Option<TaskId>,
    pub wait_id: Option<String>,
    pub wait: Option<WaitRow>,
    #[serde(skip)]
    pub suggested_command: Option<NextStep>,
}

impl Shown for PlanAction {
    type Row = ActionRow;

    fn row(&self, lens: Lens<'_>) -> ActionRow {
        let task = self.task_id.as_ref().and_then(|id| lens.view.task(id).ok());
        let wait = self.wait.as_ref().map(|wait| wait.row(lens));
        let (actor, reason) = match &wait {
            _ if lens.is_local() => (self.actor.to_string(), self.reason.clone()),
            Some(wait) => (wait.next_actor.clone(), wait.reason.clone()),
            None => (lens.turn(&self.actor), lens.reason(self.action, task)),
        };
        ActionRow {
            priority: self.priority,
            classification: self.classification,
            action: self.action,
            actor,
            reason,
            since: self.since,
            task_id: self.task_id.clone().filter(|id| lens.sees(id)),
            wait_id: wait.as_ref().map(|wait| wait.wait_id.clone()),
            wait,
            suggested_command: lens.inside(&self.suggested_command),
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct PlanRow {
    ok: bool,
    generated_at: Time,
    summary: SummaryRow,
    actions: Vec<ActionRow>,
    omitted: usize,
    stale: Vec<TaskId>,
    blocked: Vec<TaskId>,
    waiting: Vec<TaskId>,
    active: Vec<TaskId>,
    ready: Vec<TaskId>,
    done: Vec<TaskId>,
    sessions: Vec<SessionRow>,
}

#[derive(Serialize, JsonSchema)]
struct SummaryRow {
    top_classification: Option<Class>,
    top_reason: Option<String>,
    counts: BTreeMap<Class, usize>,
}

/// The plan must have been made for the link's tasks alone.
impl Shown for Plan {
    type Row = PlanRow;

    fn row(&self, lens: Lens<'_>) -> PlanRow {
        let actions: Vec<_> = self.actions.iter().map(|action| action.row(lens)).collect();
        PlanRow {
            ok: self.ok,
            generated_at: self.generated_at,
            summary: SummaryRow {
                top_classification: self.summary.top_classification,
                top_reason: actions.first().map(|action| action.reason.clone()),
                counts: self.summary.counts.clone(),
            },
            actions,
            omitted: self.omitted,
            stale: self.tasks.stale.clone(),
            blocked: self.tasks.blocked.clone(),
            waiting: self.tasks.waiting.clone(),
            active: self.tasks.active.clone(),
            ready: self.tasks.ready.clone(),
            done: self.tasks.done.clone(),
            sessions: self.sessions.iter().map(|session| session.row(lens)).collect(),
        }
    }
}

pub struct WhyRow {
    pub finished: bool,
    pub reason: String,
    pub actor: Option<String>,
    pub since: Time,
    /// The id, title and status of each dependency that leads to the root cause.
    pub chain: Vec<(TaskId, String, Status)>,
    pub suggested_command: Option<NextStep>,
}

impl WhyRow {
    /// Beside the actions that the viewer may see. A root cause outside a link's scope is not theirs to know, so they
    /// get this task's own next step.
    pub fn of(task: &Task, lens: Lens<'_>) -> (Self, Vec<PlanAction>) {
        let Why { finished, reason, actor, since, suggested_command, chain, mut actions, .. } =
            explain_why(lens.view, task);
        let chain: Vec<_> = chain.into_iter().map(|link| (link.task_id, link.title, link.status)).collect();
        if lens.is_local() {
            let actor = actor.map(|turn| turn.to_string());
            return (Self { finished, reason, actor, since, chain, suggested_command }, actions);
        }
        let within_scope = chain.iter().all(|(id, ..)| lens.sees(id));
        if !within_scope {
            actions = actions_on(lens.view, task);
        }
        actions.retain(|action| lens.sees_action(action));
        let (since, suggested_command) = (task.status_since.at, None);
        let plain = |reason| Self { finished, reason, actor: None, since, chain: Vec::new(), suggested_command };
        let why = match actions.first().filter(|_| !finished).map(|action| action.row(lens)) {
            _ if !within_scope => plain(BEYOND_SCOPE.into()),
            None => plain(format!("it is {}", task.status)),
            Some(top) => {
                let behind = chain.last().map(|(root, ..)| format!("it waits for {root}: ")).unwrap_or_default();
                Self { actor: Some(top.actor), since: top.since, chain, ..plain(behind + &top.reason) }
            }
        };
        (why, actions)
    }
}
