//! Changing a track's memory.

use std::collections::BTreeSet;

use fairway_model::memory::{MemoryChange, NewEntry, Profile, Section, Sources};
use fairway_model::{Error, Event, NextStep, Result, TaskId, text};
use fairway_state::{Track, View};

use crate::memory::draw_from_facts;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum MemoryMode {
    /// Entries join those that are there.
    #[default]
    Append,
    /// A section that is given entries has only those afterwards.
    Update,
}

#[derive(Debug, Clone, Default)]
pub struct MemoryRequest {
    pub mode: MemoryMode,
    pub profile: Profile,
    /// Tasks to put in the track.
    pub tasks: Vec<TaskId>,
    pub dropped_tasks: Vec<TaskId>,
    pub entries: Vec<(Section, String)>,
    /// Entries, each by its id or its whole text.
    pub retire: Vec<String>,
    pub sources: Sources,
    pub from_checkpoints: bool,
}

/// The words of `text` that could be the ids of tasks.
pub fn possible_ids(text: &str) -> BTreeSet<TaskId> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
    words.filter_map(|word| word.trim_end_matches('.').parse().ok()).collect()
}

/// `members` are the tasks that `from_checkpoints` draws on.
pub fn change(view: View<'_>, track: &Track, members: &BTreeSet<TaskId>, request: MemoryRequest) -> Result<Event> {
    let MemoryRequest { mode, profile, tasks, dropped_tasks, entries, retire, sources, from_checkpoints } = request;
    let mut retired = retire.iter().map(|typed| entry_named(track, typed)).collect::<Result<Vec<_>>>()?;
    let replaced: BTreeSet<_> =
        entries.iter().map(|(section, _)| *section).filter(|_| mode == MemoryMode::Update).collect();
    retired.extend(
        track.entries.iter().filter(|entry| replaced.contains(&entry.content.section)).map(|entry| entry.id.clone()),
    );
    let gone: BTreeSet<_> = retired.iter().collect();
    let kept = track.entries.iter().filter(|entry| !gone.contains(&entry.id));
    let mut known: BTreeSet<_> = kept.map(|entry| (entry.content.section, entry.content.text.clone())).collect();
    let said_something = entries.iter().any(|(_, text)| !text.trim().is_empty());
    let fresh =
        entries.into_iter().filter(|(section, text)| !text.trim().is_empty() && known.insert((*section, text.clone())));
    let entries = fresh.map(|(section, text)| entry_about(view, section, text, &tasks)).collect();
    let mut change = MemoryChange { profile, added_tasks: tasks, dropped_tasks, retired, entries, sources };
    if mode == MemoryMode::Append && !said_something && change == MemoryChange::default() {
        return Err(
            Error::usage("nothing to append").hint("pass --decision, --blocker, --open-question or --next-action")
        );
    }
    if from_checkpoints {
        draw_from_facts(view, track, members, &mut change);
    }
    Ok(Event::Memory(change.into()))
}

fn entry_named(track: &Track, typed: &str) -> Result<String> {
    let found = track.entries.iter().find(|entry| entry.id == typed.trim() || entry.content.text == typed);
    found.map(|entry| entry.id.clone()).ok_or_else(|| {
        let error = Error::not_found(format!("track {} has no entry \"{}\"", track.id, text::excerpt(typed, 60)));
        error.advise("{} gives each entry", [NextStep::ShowMemory(track.id.clone())])
    })
}

/// An entry is about the tasks that it names as whole words, or else those that were given with it.
fn entry_about(view: View<'_>, section: Section, text: String, given: &[TaskId]) -> NewEntry {
    // One that mentions work which is finished already looks back at it, as in "follow up on T-1".
    let open = |id: &TaskId| view.status_of(id).is_some_and(|status| !view.config.states.is_terminal(status));
    let named: Vec<_> = possible_ids(&text).into_iter().filter(open).collect();
    let task_ids = if named.is_empty() { given.iter().filter(|id| open(id)).cloned().collect() } else { named };
    NewEntry { task_ids, ..NewEntry::new(section, text) }
}
