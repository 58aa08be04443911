//! `--from-checkpoints`: entries drawn from the facts of a track's tasks, each citing its fact.

use std::collections::BTreeSet;

use fairway_append::Transaction;
use fairway_model::memory::MemoryChange;
use fairway_model::{Result, Subject};
use fairway_rules::memory::entries_from;
use fairway_state::Track;

const RECENTLY_FINISHED: usize = 10;

/// Replaces what an earlier refresh drew, and leaves what people wrote.
pub(super) fn refresh_from_facts(tx: &mut Transaction<'_>, track: &Track, change: &mut MemoryChange) -> Result<()> {
    let mut ids: BTreeSet<_> = track
        .tasks
        .iter()
        .chain(&change.added_tasks)
        .filter(|id| !change.dropped_tasks.contains(id))
        .cloned()
        .collect();
    ids.extend(tx.reader.tasks_naming_track(&track.id)?);
    ids.extend(tx.reader.descendants_of(&ids)?);
    tx.load_subjects(&ids.iter().map(Subject::from).collect::<Vec<_>>())?;
    let view = tx.view();
    let (mut finished, open): (Vec<_>, Vec<_>) =
        ids.iter().filter_map(|id| view.task(id).ok()).partition(|task| view.is_finished(task));
    finished.sort_by_key(|task| task.status_since);
    let drawn_before = track.entries.iter().filter(|entry| entry.content.source_id.is_some());
    change.retired.extend(drawn_before.map(|entry| entry.id.clone()));
    for task in finished[finished.len().saturating_sub(RECENTLY_FINISHED)..].iter().chain(&open) {
        change.entries.extend(entries_from(view, task));
        change.sources.source_checkpoint_ids.extend(task.checkpoints().next_back().map(|checkpoint| checkpoint.id));
        change.sources.source_evidence_ids.extend(task.evidence().next_back().map(|evidence| evidence.id));
        change
            .sources
            .source_review_ids
            .extend(task.rounds.values().filter_map(|round| Some(round.verdict.as_ref()?.id)));
    }
    Ok(())
}
