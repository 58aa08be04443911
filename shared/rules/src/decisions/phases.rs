//! Moving a live window to its next phase.

use fairway_model::live::{Phase, WindowPhase};
use fairway_model::{Error, Event, NextStep, Result, Status, Time, facts_of, text};
use fairway_state::{Task, View};

use super::Decision;
use crate::live::{authorization_holds, authorization_of, execution_holds, gate_holds, phase_deadline};

pub fn decide_phase(view: View<'_>, task: &Task, step: WindowPhase) -> Result<Decision> {
    let mut step = without_blanks(step);
    check_step(view, task, &step)?;
    if let Some(before) = facts_of!(task, WindowPhase).next_back() {
        step = continuing(step, before.fact, view.now);
    }
    let mut warnings = Vec::new();
    let authorized_until = authorization_of(task).and_then(|given| phase_deadline(view, &given));
    if let Some(end) = authorized_until.filter(|_| step.phase == Phase::OperatorRunning) {
        if step.target_close_by.is_some_and(|deadline| deadline > end) {
            warnings.push(format!("the deadline is {end}, when the authorisation ends"));
        }
        step.target_close_by = Some(step.target_close_by.map_or(end, |deadline| deadline.min(end)));
    }
    if step.phase != Phase::ExecutionAuthorized && step.authorized_by.take().is_some() {
        warnings.push("--authorized-by counts only with --phase execution_authorized".into());
    }
    Ok(Decision { events: vec![Event::WindowPhase(step.into())], warnings })
}

fn without_blanks(step: WindowPhase) -> WindowPhase {
    WindowPhase {
        next_action: text::given(step.next_action),
        authorization_note: text::given(step.authorization_note),
        authorized_by: text::given(step.authorized_by),
        command: text::given(step.command),
        missed_deadline_action: text::given(step.missed_deadline_action),
        artifact_path: text::given(step.artifact_path),
        forbidden_actions: step.forbidden_actions.into_iter().filter(|action| !action.trim().is_empty()).collect(),
        ..step
    }
}

/// Takes from the phase before what still holds, so that nobody types it twice.
fn continuing(mut step: WindowPhase, before: &WindowPhase, now: Time) -> WindowPhase {
    let same_phase = step.phase == before.phase;
    if same_phase || step.phase != Phase::PacketReady {
        step.artifact_path = step.artifact_path.or(before.artifact_path.clone());
    }
    if same_phase || step.phase.executes() && before.phase.executes() {
        step.next_owner = step.next_owner.or(before.next_owner.clone());
        step.command = step.command.or(before.command.clone());
        step.target_close_by = step.target_close_by.or(before.target_close_by.filter(|&deadline| deadline > now));
        if step.forbidden_actions.is_empty() {
            step.forbidden_actions = before.forbidden_actions.clone();
        }
    }
    if same_phase {
        step.next_action = step.next_action.or(before.next_action.clone());
        step.missed_deadline_action = step.missed_deadline_action.or(before.missed_deadline_action.clone());
    }
    step
}

fn check_step(view: View<'_>, task: &Task, step: &WindowPhase) -> Result<()> {
    let (id, phase) = (task.id(), step.phase);
    if let Some(deadline) = step.target_close_by.filter(|&deadline| view.has_passed(deadline) && phase.is_open()) {
        return Err(Error::refused(format!("the deadline {deadline} is in the past"))
            .hint("pass a later --target-close-by, such as 30m"));
    }
    if view.is_finished(task) && phase < Phase::CloseoutRequired {
        return Err(Error::refused(format!("{id} is {}, so its window can only be closed", task.status)).advise(
            "reopen it with {}",
            [NextStep::Reopen { task: id.clone(), status: Status::known(Status::IN_PROGRESS) }],
        ));
    }
    let current = facts_of!(task, WindowPhase).next_back().map(|step| step.phase);
    let onward = Phase::after(current);
    if !onward.contains(&phase) {
        let place = current.map_or("has no live window".into(), |current| format!("is at {current}"));
        return Err(Error::refused(format!("{id} {place}, so it cannot go to {phase}"))
            .hint(format!("it can go to: {}", text::listed(onward))));
    }
    if phase == Phase::ExecutionAuthorized && step.authorized_by.is_none() {
        return Err(Error::refused("execution_authorized needs --authorized-by")
            .hint("name the person who authorises this run"));
    }
    let holds = match phase {
        Phase::ExecutionAuthorized => execution_holds(view, task),
        Phase::OperatorRunning => {
            authorization_holds(view, task).into_iter().chain(gate_holds(view, task, phase)).collect()
        }
        // Stopping must always be possible.
        Phase::Blocked => Vec::new(),
        Phase::PacketReady | Phase::ApprovalsReady | Phase::CloseoutRequired | Phase::Done => {
            gate_holds(view, task, phase)
        }
    };
    let Some(first) = holds.first() else { return Ok(()) };
    let reasons = text::joined(holds.iter().map(|hold| &hold.reason), "; ");
    Err(Error::refused(format!("{id} cannot go to {phase}: {reasons}")).hint(format!("run `{}`", first.command)))
}
