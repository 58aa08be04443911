//! Live windows and failures.

use fairway_model::failures::FailureClass;
use fairway_model::live::Phase;
use fairway_model::{NextStep, Role, TaskId, Time, text};
use fairway_rules::failures::Finding;
use fairway_rules::live::{AuthorizationState, LiveWindow};

use crate::access::Lens;

pub struct WindowRow {
    pub task_id: TaskId,
    pub title: String,
    pub phase: Phase,
    /// The phases that this attempt has been in.
    pub passed: Vec<Phase>,
    pub missed: bool,
    pub next_actor: Role,
    pub deadline: Option<Time>,
    pub authorization_state: AuthorizationState,
    pub authorized_by: Option<String>,
    /// The condition that the authorisation came with.
    pub authorization_note: Option<String>,
    pub holds: Vec<String>,
    pub next_action: String,
    pub missed_deadline_action: String,
    pub forbidden_actions: Vec<String>,
    pub command: Option<String>,
    pub suggested_command: Option<NextStep>,
    pub evidence_path: Option<String>,
}

impl WindowRow {
    pub fn of(window: LiveWindow, lens: Lens<'_>) -> Self {
        let task = lens.view.task(&window.task_id).ok();
        Self {
            phase: window.phase,
            passed: window.steps.iter().map(|step| step.phase).collect(),
            missed: window.missed,
            deadline: window.deadline,
            authorization_state: window.authorization_state,
            authorized_by: window.authorized_by.map(|name| lens.name(&name, task)),
            authorization_note: window.authorization_note,
            holds: match window.holds.len() {
                _ if lens.is_local() => window.holds,
                0 => Vec::new(),
                count => vec![format!("held back by {}", text::counted(count, "condition"))],
            },
            command: lens.inside(&window.command),
            suggested_command: lens.inside(&window.suggested_command),
            evidence_path: lens.inside(&window.evidence_path),
            next_actor: window.next_actor,
            next_action: window.next_action,
            missed_deadline_action: window.missed_deadline_action,
            forbidden_actions: window.forbidden_actions,
            task_id: window.task_id,
            title: window.title,
        }
    }
}

pub struct FailureRow {
    pub task_id: TaskId,
    pub failure_class: FailureClass,
    pub occurrences: usize,
    pub last_seen_at: Time,
    pub reason: Option<String>,
    pub suggested_command: Option<NextStep>,
}

impl FailureRow {
    pub fn of(finding: &Finding, lens: Lens<'_>) -> Self {
        Self {
            task_id: finding.task_id.clone(),
            failure_class: finding.failure_class,
            occurrences: finding.occurrences,
            last_seen_at: finding.last_seen_at,
            reason: lens.inside(&Some(finding.reason.clone())),
            suggested_command: lens.inside(&finding.suggested_command),
        }
    }
}
