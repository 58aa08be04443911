//! Asking a reviewer again. It only makes the request news again: the watcher, or the reviewer's own wait, delivers it.

use fairway_append::{Record, Writer};
use fairway_model::{Domain, Result, TaskId};
use fairway_rules::decisions::nudges::{Nudges, nudges_for};
use fairway_rules::waits::review_waits;
use fairway_store::Scope;
use schemars::JsonSchema;
use serde::Serialize;

use crate::review::Asked;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct NudgeOutcome {
    pub task_id: TaskId,
    /// The reviews that are asked for again.
    pub review_waits: Vec<Asked>,
    pub warnings: Vec<String>,
}

pub fn nudge(writer: &mut Writer, id: &TaskId, domain: Option<Domain>) -> Result<NudgeOutcome> {
    writer.write(|tx| {
        tx.load(Scope::Task(id.clone()))?;
        let task = tx.task(id)?;
        let Nudges { events, nudged, warnings } = nudges_for(tx.view(), &task, domain.clone())?;
        tx.record_all(id, events)?;
        let (watcher_sends, view) = (tx.reader.watcher_health()?.sending, tx.view());
        let rows = review_waits(view, view.task(id)?).into_iter().filter(|row| nudged.contains(&row.domain));
        let asked =
            rows.map(|wait| Asked { told_by: wait.hearing.as_ref().map(|by| by.describe(watcher_sends)), wait });
        Ok(NudgeOutcome { task_id: id.clone(), review_waits: asked.collect(), warnings })
    })
}
