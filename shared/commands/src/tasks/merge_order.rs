//! Asking git which work in review conflicts with a task's.

use fairway_append::{Record, Transaction, Writer};
use fairway_host::ProjectRepo;
use fairway_model::review::MergeOrder;
use fairway_model::{Result, Status, Subject, TaskId};
use fairway_rules::decisions::merge_order::{decide_merge_order, possible_rivals, rechecking_rivals, unmerged_work};
use fairway_store::{Scope, TaskFilter};

/// The task's work, and all that may have to merge before it. Which of that goes first is decided under the lock.
pub(crate) fn find_conflicts(writer: &mut Writer, id: &TaskId) -> Result<Option<MergeOrder>> {
    let in_review = TaskFilter { statuses: vec![Status::known(Status::REVIEW)], ..TaskFilter::default() };
    let subjects =
        writer.task_records(&in_review)?.iter().map(|task| Subject::from(&task.id)).chain([id.into()]).collect();
    let snapshot = writer.snapshot(Scope::Subjects(subjects), None)?;
    let task = snapshot.view().task(id)?;
    let Some(content) = unmerged_work(task).cloned() else { return Ok(None) };
    let mut behind = possible_rivals(snapshot.view(), task);
    let repo = (!behind.is_empty()).then(|| ProjectRepo::open(&writer.project)?.ok()).flatten();
    behind.retain(|rival| repo.as_ref().and_then(|repo| repo.conflict(&content, &rival.content)) == Some(true));
    let mut rechecking = rechecking_rivals(snapshot.view(), task);
    rechecking.retain(|rival| behind.iter().all(|known| known.task_id != rival.task_id));
    behind.extend(rechecking);
    Ok(Some(MergeOrder { content, behind }))
}

pub(crate) fn record_merge_order(tx: &mut Transaction<'_>, id: &TaskId, conflicts: Option<MergeOrder>) -> Result<()> {
    let Some(conflicts) = conflicts else { return Ok(()) };
    if !conflicts.behind.is_empty() {
        tx.load(Scope::Subjects(conflicts.behind.iter().map(|rival| Subject::from(&rival.task_id)).collect()))?;
    }
    let order = decide_merge_order(tx.view(), tx.view().task(id)?, conflicts);
    order.map_or(Ok(()), |event| tx.record(id, event).map(drop))
}
