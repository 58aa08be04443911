//! Moving a live window to its next phase.

use fairway_append::{Record, Writer};
use fairway_host::Purpose;
use fairway_model::git::Revision;
use fairway_model::live::{Phase, WindowPhase};
use fairway_model::{Event, Result, TaskId, facts_of};
use fairway_rules::live::{
    LiveWindow, authorization_of, check_step, continuing, live_window, phase_deadline, without_blanks,
};
use fairway_store::Scope;
use schemars::JsonSchema;
use serde::Serialize;

use crate::tasks::{look_at_git, record_sighting};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct PhaseOutcome {
    #[serde(flatten)]
    pub window: LiveWindow,
    pub warnings: Vec<String>,
}

pub fn record_phase(writer: &mut Writer, id: &TaskId, step: WindowPhase) -> Result<PhaseOutcome> {
    let mut step = without_blanks(step);
    // An approval counts only for the commit that is there now.
    let seen =
        step.phase.executes().then(|| look_at_git(writer, id, &Revision::default(), Purpose::Judging)).transpose()?;
    writer.write(|tx| {
        tx.load(Scope::Task(id.clone()))?;
        if let Some(seen) = &seen {
            record_sighting(tx, id, &seen.sighting)?;
        }
        let task = tx.task(id)?;
        check_step(tx.view(), &task, &step)?;
        if let Some(before) = facts_of!(task, WindowPhase).next_back() {
            step = continuing(step, before.fact, tx.now);
        }
        let mut warnings = Vec::new();
        let authorized_until = authorization_of(&task).and_then(|given| phase_deadline(tx.view(), &given));
        if let Some(end) = authorized_until.filter(|_| step.phase == Phase::OperatorRunning) {
            if step.target_close_by.is_some_and(|deadline| deadline > end) {
                warnings.push(format!("the deadline is {end}, when the authorisation ends"));
            }
            step.target_close_by = Some(step.target_close_by.map_or(end, |deadline| deadline.min(end)));
        }
        if step.phase != Phase::ExecutionAuthorized && step.authorized_by.take().is_some() {
            warnings.push("--authorized-by counts only with --phase execution_authorized".into());
        }
        tx.record(id, Event::WindowPhase(step.into()))?;
        let view = tx.view();
        let window = live_window(view, view.task(id)?).expect("a phase was just recorded");
        if window.phase == Phase::ApprovalsReady {
            warnings.extend(window.holds.iter().map(|hold| format!("it cannot be authorised yet: {hold}")));
        }
        Ok(PhaseOutcome { window, warnings })
    })
}
