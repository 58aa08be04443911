//! Asking git which approved work conflicts with a task's.

use fairway_append::{Record, Writer};
use fairway_host::ProjectRepo;
use fairway_model::git::Content;
use fairway_model::review::MergeOrder;
use fairway_model::{Result, Status, Subject, TaskId};
use fairway_rules::decisions::merge_order::{decide_merge_order, possible_rivals};
use fairway_store::{Scope, TaskFilter};

/// Records which tasks go before this one, whose approved work is `content`, if that is new.
pub(crate) fn note_merge_order(writer: &mut Writer, id: &TaskId, content: Content) -> Result<()> {
    let in_review = TaskFilter { statuses: vec![Status::known(Status::REVIEW)], ..TaskFilter::default() };
    let subjects =
        writer.task_records(&in_review)?.iter().map(|task| Subject::from(&task.id)).chain([id.into()]).collect();
    let snapshot = writer.snapshot(Scope::Subjects(subjects), None)?;
    let task = snapshot.view().task(id)?;
    let mut behind = possible_rivals(snapshot.view(), task);
    let repo = (!behind.is_empty()).then(|| ProjectRepo::open(&writer.project)?.ok()).flatten();
    behind.retain(|rival| repo.as_ref().and_then(|repo| repo.conflict(&content, &rival.content)) == Some(true));
    match decide_merge_order(task, MergeOrder { content, behind }) {
        Some(event) => writer.write(|tx| tx.record(id, event).map(drop)),
        None => Ok(()),
    }
}
