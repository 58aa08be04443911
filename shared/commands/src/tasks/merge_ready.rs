//! Judging whether a task may merge.

use fairway_append::Writer;
use fairway_host::Purpose;
use fairway_model::git::Revision;
use fairway_model::{Result, TaskId};
use fairway_rules::gates::{MergeReadiness, merge_readiness};

use super::{look_at_git, record_sighting_if_open};

/// Looks at the task's branch, records what it saw if that is new, and judges the gates by it.
pub fn merge_ready(writer: &mut Writer, id: &TaskId, revision: &Revision) -> Result<MergeReadiness> {
    let sighting = look_at_git(writer, id, revision, Purpose::Judging)?.sighting;
    writer.write(|tx| {
        record_sighting_if_open(tx, id, &sighting)?;
        let task = tx.task(id)?;
        tx.load_holds(&task)?;
        let view = tx.view();
        Ok(merge_readiness(view, view.task(id)?))
    })
}
