//! The entries that a task's facts give to its track's memory.

use fairway_model::memory::{NewEntry, Section};
use fairway_model::tasks::CheckpointState;
use fairway_model::{Status, facts_of, text};
use fairway_state::{Task, View};

const ENTRY_CHARACTERS: usize = 400;

pub fn entries_from(view: View<'_>, task: &Task) -> Vec<NewEntry> {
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
