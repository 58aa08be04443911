//! Moving a live window to its next phase.

use fairway_append::Writer;
use fairway_host::Purpose;
use fairway_model::git::Revision;
use fairway_model::live::{Phase, WindowPhase};
use fairway_model::{Result, TaskId};
use fairway_rules::decisions::phases::decide_phase;
use fairway_rules::live::{LiveWindow, live_window};
use fairway_store::Scope;
use schemars::JsonSchema;
use serde::Serialize;

use crate::tasks::{carry_out, look_at_git, record_sighting};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct PhaseOutcome {
    #[serde(flatten)]
    pub window: LiveWindow,
    pub warnings: Vec<String>,
}

pub fn record_phase(writer: &mut Writer, id: &TaskId, step: WindowPhase) -> Result<PhaseOutcome> {
    // An approval counts only for the commit that is there now.
    let seen =
        step.phase.executes().then(|| look_at_git(writer, id, &Revision::default(), Purpose::Judging)).transpose()?;
    writer.write(|tx| {
        tx.load(Scope::Task(id.clone()))?;
        if let Some(seen) = &seen {
            record_sighting(tx, id, &seen.sighting)?;
        }
        let decision = decide_phase(tx.view(), tx.view().task(id)?, step.clone())?;
        let mut warnings = carry_out(tx, id, decision)?;
        let view = tx.view();
        let window = live_window(view, view.task(id)?).expect("a phase was just recorded");
        if window.phase == Phase::ApprovalsReady {
            warnings.extend(window.holds.iter().map(|hold| format!("it cannot be authorised yet: {hold}")));
        }
        Ok(PhaseOutcome { window, warnings })
    })
}
