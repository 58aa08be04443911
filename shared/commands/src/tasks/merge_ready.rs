//! Judging whether a task may merge.

use fairway_append::Writer;
use fairway_host::Purpose;
use fairway_model::git::Revision;
use fairway_model::{Result, TaskId};
use fairway_rules::decisions::merge_order::awaiting_merge;
use fairway_rules::gates::{MergeReadiness, merge_readiness};
use fairway_store::Scope;

use super::merge_order::note_merge_order;
use super::{look_at_git, record_sighting_if_open};

/// Looks at the task's branch, records what it saw if that is new, and judges the gates by it.
pub fn merge_ready(writer: &mut Writer, id: &TaskId, revision: &Revision) -> Result<MergeReadiness> {
    let sighting = look_at_git(writer, id, revision, Purpose::Judging)?.sighting;
    let (readiness, approved) = writer.write(|tx| {
        record_sighting_if_open(tx, id, &sighting)?;
        let task = tx.task(id)?;
        tx.load_holds(&task)?;
        let (view, task) = (tx.view(), tx.view().task(id)?);
        Ok((merge_readiness(view, task), awaiting_merge(view, task).cloned()))
    })?;
    let Some(content) = approved else { return Ok(readiness) };
    note_merge_order(writer, id, content)?;
    let snapshot = writer.snapshot(Scope::Task(id.clone()), None)?;
    Ok(merge_readiness(snapshot.view(), snapshot.view().task(id)?))
}
