//! `--from-checkpoints`: entries drawn from the facts of a track's tasks, each citing its fact.

use std::collections::BTreeSet;

use super::{MemoryChange, NewEntry, Section, Track};
use crate::store::Transaction;
use crate::tasks::{CheckpointState, Task};
use crate::{Result, Status, Subject, View, facts_of, text};

const RECENTLY_FINISHED: usize = 10;
const ENTRY_CHARACTERS: usize = 400;

impl Transaction<'_> {
    /// Replaces what an earlier refresh drew, and leaves what people wrote.
    pub(super) fn refresh_from_facts(&mut self, track: &Track, change: &mut MemoryChange) -> Result<()> {
        let mut ids: BTreeSet<_> = track
            .tasks
            .iter()
            .chain(&change.added_tasks)
            .filter(|id| !change.dropped_tasks.contains(id))
            .cloned()
            .collect();
        ids.extend(self.reader.tasks_naming_track(&track.id)?);
        ids.extend(self.reader.descendants_of(&ids)?);
        self.load_subjects(&ids.iter().map(Subject::from).collect::<Vec<_>>())?;
        let view = self.view();
        let (mut finished, open): (Vec<_>, Vec<_>) =
            ids.iter().filter_map(|id| view.task(id).ok()).partition(|task| view.is_finished(task));
        finished.sort_by_key(|task| task.status_since);
        let drawn_before = track.entries.iter().filter(|entry| entry.content.source_id.is_some());
        change.retired.extend(drawn_before.map(|entry| entry.id.clone()));
        for task in finished[finished.len().saturating_sub(RECENTLY_FINISHED)..].iter().chain(&open) {
            change.entries.extend(view.entries_from(task));
            change.sources.source_checkpoint_ids.extend(task.checkpoints().next_back().map(|checkpoint| checkpoint.id));
            change.sources.source_evidence_ids.extend(task.evidence().next_back().map(|evidence| evidence.id));
            change
                .sources
                .source_review_ids
                .extend(task.rounds.values().filter_map(|round| Some(round.verdict.as_ref()?.id)));
        }
        Ok(())
    }
}

impl View<'_> {
    fn entries_from(&self, task: &Task) -> Vec<NewEntry> {
        let entry = |section, said: &str, source| NewEntry {
            task_ids: vec![task.id().clone()],
            source_id: Some(source),
            ..NewEntry::new(section, format!("{}: {}", task.id(), text::excerpt(said, ENTRY_CHARACTERS)))
        };
        let checkpoint = task.checkpoints().next_back().and_then(|checkpoint| {
            let section = match checkpoint.state {
                CheckpointState::Done => Section::Milestone,
                _ if self.is_finished(task) => return None,
                CheckpointState::AwaitingInput | CheckpointState::Parked => Section::Blocker,
                CheckpointState::Planned | CheckpointState::Active | CheckpointState::Review => Section::NextAction,
                CheckpointState::Abandoned => return None,
            };
            Some(entry(section, &checkpoint.summary, checkpoint.id))
        });
        let status = if self.is_finished(task) {
            Some(entry(Section::Milestone, &format!("{} ({})", task.title, task.status), task.status_since.seq))
        } else {
            let blocked = facts_of!(task, StatusChanged).next_back().filter(|_| task.status.is(Status::BLOCKED));
            blocked.map(|change| entry(Section::Blocker, change.reason.as_deref().unwrap_or("blocked"), change.id))
        };
        checkpoint.into_iter().chain(status).collect()
    }
}
