//! Why a task is not done, and whose turn it is.

use std::collections::HashSet;

use fairway_model::forge::PullRequest;
use fairway_model::{Event, Fact, NextStep, Seq, Status, StepFields, TaskId, Time};
use fairway_state::{Task, View};
use schemars::JsonSchema;
use serde::Serialize;

use crate::advisory::{AdviceRow, advice_on};
use crate::coordinator::{PlanAction, actions_on};
use crate::gates::unmet_closing_gates;
use crate::waits::{Action, Turn};

const FACTS_SHOWN: usize = 6;
const RUNS_SHOWN: usize = 5;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Why {
    pub task_id: TaskId,
    pub title: String,
    pub status: Status,
    pub finished: bool,
    /// With only the first few of its unfinished runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pull_request: Option<PullRequest>,
    /// The most urgent reason, at the root cause.
    pub reason: String,
    /// Whose turn it is.
    pub actor: Option<Turn>,
    pub since: Time,
    #[serde(flatten, serialize_with = "StepFields::of")]
    #[schemars(with = "StepFields")]
    pub suggested_command: Option<NextStep>,
    /// The task that has to move first: this one, one that it depends on, or a child.
    pub root_cause: TaskId,
    /// The unfinished dependencies that lead there.
    pub chain: Vec<Link>,
    /// Of the root cause, then of this task.
    pub actions: Vec<PlanAction>,
    /// What still stands between this task and closing.
    pub unmet_gates: Vec<String>,
    /// The root cause's newest facts.
    pub facts: Vec<FactLine>,
    pub advice: Vec<AdviceRow>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Link {
    pub task_id: TaskId,
    pub title: String,
    pub status: Status,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct FactLine {
    pub seq: Seq,
    pub at: Time,
    pub actor: String,
    pub summary: String,
}

impl FactLine {
    fn of(task: &Task, fact: &Fact) -> Self {
        Self { seq: fact.seq, at: fact.at, actor: fact.party().name().into(), summary: task.summary_of(fact) }
    }
}

/// Dependencies hold a task up only until someone starts on it, and children once nothing else needs doing.
fn held_up_by<'a>(view: View<'a>, task: &Task) -> Option<&'a Task> {
    let (waits, holds) = (task.status.is(Status::TODO) || task.status.is(Status::BLOCKED), view.holds(task));
    let has_nothing_else = || actions_on(view, task).first().is_some_and(|it| it.action == Action::AwaitDependency);
    let awaits_children = || task.status.is(Status::TODO) || !waits && has_nothing_else();
    let children = holds.children.iter().copied().take_while(|_| awaits_children());
    holds.awaited().chain(holds.blocked_above).filter(|_| waits).chain(children).find_map(|id| view.task(id).ok())
}

pub fn first_unmet(view: View<'_>, id: &TaskId) -> Option<TaskId> {
    view.holds(view.task(id).ok()?).first().cloned()
}

/// It follows dependencies as far as the world holds them.
pub fn explain_why(view: View<'_>, task: &Task) -> Why {
    let mut seen = HashSet::new();
    let chain: Vec<_> = std::iter::successors(held_up_by(view, task), |task| held_up_by(view, task))
        .take_while(|task| seen.insert(task.id()))
        .collect();
    let (root, finished) = (chain.last().copied().unwrap_or(task), view.is_finished(task));
    let mut actions = actions_on(view, root);
    if !chain.is_empty() {
        actions.extend(actions_on(view, task));
    }
    let told = root
        .facts
        .iter()
        .rev()
        .filter(|fact| !matches!(fact.event, Event::GitSeen(_) | Event::Usage(_) | Event::Wake(_)));
    let mut facts: Vec<_> = told.take(FACTS_SHOWN).map(|fact| FactLine::of(root, fact)).collect();
    facts.reverse();
    let mut why = Why {
        task_id: task.id().clone(),
        title: task.title.clone(),
        status: task.status.clone(),
        finished,
        pull_request: task.pull_request().map(|seen| PullRequest {
            running: seen.running.iter().take(RUNS_SHOWN).cloned().collect(),
            ..seen.fact.clone()
        }),
        reason: task.outcome(),
        actor: None,
        since: task.status_since.at,
        suggested_command: None,
        root_cause: root.id().clone(),
        chain: chain
            .iter()
            .map(|task| Link { task_id: task.id().clone(), title: task.title.clone(), status: task.status.clone() })
            .collect(),
        unmet_gates: unmet_closing_gates(view, task)
            .into_iter()
            .filter(|_| !finished)
            .map(|gate| gate.detail)
            .collect(),
        actions,
        facts,
        advice: advice_on(view, task),
    };
    why.follow_first_action();
    why
}

impl Why {
    /// Takes the reason, the turn and the step from its first action.
    pub(super) fn follow_first_action(&mut self) {
        let Some(first) = self.actions.first().filter(|_| !self.finished) else { return };
        let behind = if self.chain.is_empty() { String::new() } else { format!("it waits for {}: ", self.root_cause) };
        (self.reason, self.since) = (behind + &first.reason, first.since);
        (self.actor, self.suggested_command) = (Some(first.actor.clone()), first.suggested_command.clone());
    }
}
