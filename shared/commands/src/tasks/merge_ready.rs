//! Judging whether a task may merge.

use fairway_append::Writer;
use fairway_host::Purpose;
use fairway_model::git::Revision;
use fairway_model::{Result, TaskId};
use fairway_rules::decisions::merge_order::awaiting_merge;
use fairway_rules::gates::{MergeReadiness, merge_readiness};
use fairway_store::Scope;

use super::merge_order::{find_conflicts, record_merge_order};
use super::{look_at_git, record_sighting_if_open};

/// Looks at the task's branch, records what it saw if that is new, and judges the gates by it.
pub fn merge_ready(writer: &mut Writer, id: &TaskId, revision: &Revision) -> Result<MergeReadiness> {
    let sighting = look_at_git(writer, id, revision, Purpose::Judging)?.sighting;
    let (readiness, is_approved) = writer.write(|tx| {
        record_sighting_if_open(tx, id, &sighting)?;
        let task = tx.task(id)?;
        tx.load_holds(&task)?;
        let (view, task) = (tx.view(), tx.view().task(id)?);
        Ok((merge_readiness(view, task), awaiting_merge(view, task).is_some()))
    })?;
    if !is_approved {
        return Ok(readiness);
    }
    let conflicts = find_conflicts(writer, id)?;
    writer.write(|tx| {
        tx.load(Scope::Task(id.clone()))?;
        record_merge_order(tx, id, conflicts.clone())?;
        Ok(merge_readiness(tx.view(), tx.view().task(id)?))
    })
}
