//! The control room: one row per task that has a live window.

use fairway_model::live::Phase;
use fairway_model::{Actor, NextStep, Role, Stamp, StepFields, TaskId, Time, facts_of, text, vocabulary};
use fairway_state::{Task, View};
use schemars::JsonSchema;
use serde::Serialize;

use super::authorization::{authorization_holds, execution_holds};
use super::duties::duty_of;
use super::{AuthorizationState, BudgetStatus, LiveFilter, authorization_of, phase_deadline, retry_budget};

vocabulary! {
    pub enum DeadlineState("deadline state") {
        Missed = "missed",
        Open = "open",
        Unbounded = "unbounded",
        Closed = "closed",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct LiveWindow {
    pub task_id: TaskId,
    pub title: String,
    pub phase: Phase,
    pub next_actor: Role,
    pub deadline: Option<Time>,
    pub deadline_state: DeadlineState,
    pub authorization_state: AuthorizationState,
    pub authorized_by: Option<String>,
    pub authorization_note: Option<String>,
    /// Why execution is not ready to be authorised, or why its authorisation has lapsed.
    pub holds: Vec<String>,
    pub next_action: String,
    /// What the recorder said that the next actor should run.
    pub command: Option<String>,
    /// The next step in Fairway.
    #[serde(flatten, serialize_with = "StepFields::of")]
    #[schemars(with = "StepFields")]
    pub suggested_command: Option<NextStep>,
    pub evidence_path: Option<String>,
    pub missed_deadline_action: String,
    pub forbidden_actions: Vec<String>,
    pub retry_budget: Option<BudgetStatus>,
    /// The phases of this attempt, oldest first.
    pub steps: Vec<PhaseStep>,
    pub open: bool,
    pub missed: bool,
    /// The newest phase fact.
    #[serde(skip)]
    pub fact: Stamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct PhaseStep {
    pub phase: Phase,
    pub at: Time,
    pub actor: Actor,
}

impl LiveWindow {
    /// The authorisation state with its reasons, in one line.
    pub fn authorization(&self) -> String {
        let by = self.authorized_by.iter().map(|name| format!("given by {name}"));
        match text::joined(by.chain(self.holds.iter().cloned()), "; ") {
            reasons if reasons.is_empty() => self.authorization_state.to_string(),
            reasons => format!("{}: {reasons}", self.authorization_state),
        }
    }
}

pub fn live_window(view: View<'_>, task: &Task) -> Option<LiveWindow> {
    let step = facts_of!(task, WindowPhase).next_back()?;
    let (id, phase, duty) = (task.id(), step.phase, duty_of(step.phase));
    let open = phase.is_open() && !view.is_finished(task);
    let deadline = if open { phase_deadline(view, &step) } else { step.target_close_by };
    let deadline_state = match deadline {
        _ if !open => DeadlineState::Closed,
        None => DeadlineState::Unbounded,
        Some(deadline) if view.has_passed(deadline) => DeadlineState::Missed,
        Some(_) => DeadlineState::Open,
    };
    let (authorization_state, holds) = if !open || phase == Phase::CloseoutRequired {
        (AuthorizationState::Ended, Vec::new())
    } else if phase.executes() {
        let holds = authorization_holds(view, task);
        (if holds.is_empty() { AuthorizationState::Authorized } else { AuthorizationState::Lapsed }, holds)
    } else {
        let holds = execution_holds(view, task);
        let ready = holds.is_empty();
        (if ready { AuthorizationState::AwaitingAuthorization } else { AuthorizationState::NotReady }, holds)
    };
    let suggested_command = match (phase, holds.first()) {
        _ if view.is_finished(task) => None,
        (Phase::Done, _) => Some(NextStep::SetStatus { task: id.clone(), status: view.config.states.closing() }),
        (Phase::OperatorRunning, _) | (_, None) => {
            Some(NextStep::RecordPhase { task: id.clone(), phase: Phase::after(Some(phase))[0] })
        }
        (_, Some(hold)) => Some(hold.command.clone()),
    };
    let missed_deadline_action = step.missed_deadline_action.clone().unwrap_or_else(|| duty.if_missed.into());
    let first = if phase == Phase::ApprovalsReady && !holds.is_empty() { "clear the holds, then " } else { "" };
    let mut next_action = step.next_action.clone().unwrap_or_else(|| format!("{first}{}", duty.next_action));
    let mut forbidden_actions: Vec<_> = duty.forbidden.iter().map(|&action| action.to_owned()).collect();
    // What was recorded assumed an authorisation, and must not be read as leave to go on without one.
    let lapsed = authorization_state == AuthorizationState::Lapsed;
    if lapsed {
        next_action = duty.if_missed.into();
        forbidden_actions = vec!["any live action".into()];
    }
    forbidden_actions.extend(step.forbidden_actions.iter().cloned());
    let decides = matches!(phase, Phase::ApprovalsReady | Phase::Blocked);
    let usual_actor = || if decides { Role::coordinator() } else { task.owner.clone() };
    Some(LiveWindow {
        task_id: id.clone(),
        title: task.title.clone(),
        phase,
        next_actor: step.next_owner.clone().unwrap_or_else(usual_actor),
        deadline,
        deadline_state,
        authorization_state,
        authorized_by: authorization_of(task).and_then(|given| given.authorized_by.clone()),
        // A condition of the authorisation holds for the whole run.
        authorization_note: step
            .authorization_note
            .clone()
            .or_else(|| authorization_of(task)?.authorization_note.clone()),
        holds: holds.into_iter().map(|hold| hold.reason).collect(),
        next_action,
        command: step.command.clone().filter(|_| !lapsed),
        suggested_command,
        evidence_path: step.artifact_path.clone(),
        missed_deadline_action,
        forbidden_actions,
        retry_budget: retry_budget(view, task),
        steps: steps_of_attempt(task),
        open,
        missed: deadline_state == DeadlineState::Missed,
        fact: step.stamp(),
    })
}

/// Most urgent first.
pub fn live_windows(view: View<'_>, filter: &LiveFilter) -> Vec<LiveWindow> {
    let windows = view.tasks().filter(|task| filter.shows(&view, task)).filter_map(|task| live_window(view, task));
    let mut windows: Vec<_> = windows.filter(|window| !filter.stale || window.missed).collect();
    windows.sort_by_key(|window| (window.deadline_state, window.deadline));
    windows
}

fn steps_of_attempt(task: &Task) -> Vec<PhaseStep> {
    let mut steps = Vec::new();
    for step in facts_of!(task, WindowPhase) {
        if step.phase == Phase::PacketReady {
            steps.clear();
        }
        steps.push(PhaseStep { phase: step.phase, at: step.created_at, actor: step.actor });
    }
    steps
}
