//! `--from-checkpoints`: entries drawn from the facts of a track's tasks, each citing its fact.

use std::collections::BTreeSet;

use fairway_model::memory::{MemoryChange, NewEntry, Section};
use fairway_model::tasks::CheckpointState;
use fairway_model::{Status, TaskId, facts_of, text};
use fairway_state::{Task, Track, View};

const RECENTLY_FINISHED: usize = 10;
const ENTRY_CHARACTERS: usize = 400;

/// Replaces what an earlier refresh drew, and leaves what people wrote.
pub(crate) fn draw_from_facts(view: View<'_>, track: &Track, members: &BTreeSet<TaskId>, change: &mut MemoryChange) {
    let (mut finished, open): (Vec<_>, Vec<_>) =
        members.iter().filter_map(|id| view.task(id).ok()).partition(|task| view.is_finished(task));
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
}

fn entries_from(view: View<'_>, task: &Task) -> Vec<NewEntry> {
    let entry = |section, said: &str, source| NewEntry {
        task_ids: vec![task.id().clone()],
        source_id: Some(source),
        ..NewEntry::new(section, format!("{}: {}", task.id(), text::excerpt(said, ENTRY_CHARACTERS)))
    };
    let checkpoint = task.checkpoints().next_back().and_then(|checkpoint| {
        let section = match checkpoint.state {
            CheckpointState::Done => Section::Milestone,
            _ if view.is_finished(task) => return None,
            CheckpointState::AwaitingInput | CheckpointState::Parked => Section::Blocker,
            CheckpointState::Planned | CheckpointState::Active | CheckpointState::Review => Section::NextAction,
            CheckpointState::Abandoned => return None,
        };
        Some(entry(section, &checkpoint.summary, checkpoint.id))
    });
    let status = if view.is_finished(task) {
        Some(entry(Section::Milestone, &format!("{} ({})", task.title, task.status), task.status_since.seq))
    } else {
        let blocked = facts_of!(task, StatusChanged).next_back().filter(|_| task.status.is(Status::BLOCKED));
        blocked.map(|change| entry(Section::Blocker, change.reason.as_deref().unwrap_or("blocked"), change.id))
    };
    checkpoint.into_iter().chain(status).collect()
}
