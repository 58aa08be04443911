//! Judging whether a task may merge.

use fairway_append::{Transaction, Writer};
use fairway_host::Purpose;
use fairway_model::git::Revision;
use fairway_model::{Event, Result, TaskId};
use fairway_rules::decisions::forge::suppose;
use fairway_rules::decisions::merge_order::awaiting_merge;
use fairway_rules::gates::{MergeReadiness, merge_readiness};
use fairway_store::Scope;

use super::looking::look_at;
use super::merge_order::{find_conflicts, record_merge_order};
use super::record_sighting_if_open;
use super::unwatched::outage_of;

/// Looks at the task's branch, records what it saw if that is new, and judges the gates by it.
pub fn merge_ready(writer: &mut Writer, id: &TaskId, revision: &Revision) -> Result<MergeReadiness> {
    let (snapshot, caller) = (writer.snapshot(Scope::TaskAlone(id.clone()), None)?, writer.caller.clone());
    let sighting = look_at(writer, &caller, snapshot.view().task(id)?, revision, Purpose::Judging)?.sighting;
    let outage = outage_of(writer, snapshot.view().task(id)?)?;
    let (readiness, is_approved) = writer.write(|tx| {
        record_sighting_if_open(tx, id, &sighting)?;
        let task = tx.task(id)?;
        tx.load_holds(&task)?;
        Ok((judge(tx, id, outage.clone())?, awaiting_merge(tx.view(), tx.view().task(id)?).is_some()))
    })?;
    if !is_approved {
        return Ok(readiness);
    }
    let conflicts = find_conflicts(writer, id)?;
    writer.write(|tx| {
        tx.load(Scope::Task(id.clone()))?;
        record_merge_order(tx, id, conflicts.clone())?;
        judge(tx, id, outage.clone())
    })
}

fn judge(tx: &Transaction<'_>, id: &TaskId, outage: Option<Event>) -> Result<MergeReadiness> {
    let mut task = std::borrow::Cow::Borrowed(tx.view().task(id)?);
    if let Some(outage) = outage {
        suppose(tx.view(), tx.caller, task.to_mut(), outage);
    }
    Ok(merge_readiness(tx.view(), &task))
}
