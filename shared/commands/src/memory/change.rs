//! Changing a track's memory. Each change is worked out under the write lock, so racing writers lose nothing.

use std::collections::BTreeSet;

use fairway_append::{Record, Transaction, Writer};
use fairway_model::memory::{MemoryChange, NewEntry, Profile, Section, Sources};
use fairway_model::{Error, Event, Result, Seq, Subject, TaskId, TrackId, text};
use fairway_rules::memory::{TrackReport, track_report};
use fairway_state::Track;
use fairway_store::Scope;

use super::refresh::refresh_from_facts;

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

/// A track exists from its first use.
pub fn change_memory(writer: &mut Writer, id: &TrackId, request: MemoryRequest) -> Result<TrackReport> {
    writer.write(|tx| {
        tx.load_subjects([&Subject::from(id)])?;
        let track = tx.view().world.tracks.get(id).cloned().unwrap_or_else(|| Track::new(id.clone()));
        let MemoryRequest { mode, profile, tasks, dropped_tasks, entries, retire, sources, from_checkpoints } = request;
        tasks.iter().try_for_each(|id| tx.task(id).map(drop))?;
        check_sources(tx, &sources)?;
        let mut retired = retire.iter().map(|typed| entry_named(&track, typed)).collect::<Result<Vec<_>>>()?;
        let replaced: BTreeSet<_> =
            entries.iter().map(|(section, _)| *section).filter(|_| mode == MemoryMode::Update).collect();
        retired.extend(
            track
                .entries
                .iter()
                .filter(|entry| replaced.contains(&entry.content.section))
                .map(|entry| entry.id.clone()),
        );
        let gone: BTreeSet<_> = retired.iter().collect();
        let kept = track.entries.iter().filter(|entry| !gone.contains(&entry.id));
        let mut known: BTreeSet<_> = kept.map(|entry| (entry.content.section, entry.content.text.clone())).collect();
        let said_something = entries.iter().any(|(_, text)| !text.trim().is_empty());
        let fresh = entries
            .into_iter()
            .filter(|(section, text)| !text.trim().is_empty() && known.insert((*section, text.clone())));
        let entries = fresh.map(|(section, text)| entry_about(tx, section, text, &tasks)).collect::<Result<_>>()?;
        let mut change = MemoryChange { profile, added_tasks: tasks, dropped_tasks, retired, entries, sources };
        if mode == MemoryMode::Append && !said_something && change == MemoryChange::default() {
            return Err(
                Error::usage("nothing to append").hint("pass --decision, --blocker, --open-question or --next-action")
            );
        }
        if from_checkpoints {
            refresh_from_facts(tx, &track, &mut change)?;
        }
        tx.record(id, Event::Memory(change.into()))
    })?;
    Ok(track_report(writer.snapshot(Scope::OpenAnd(vec![id.into()]), None)?.view(), id))
}

fn entry_named(track: &Track, typed: &str) -> Result<String> {
    let found = track.entries.iter().find(|entry| entry.id == typed.trim() || entry.content.text == typed);
    found.map(|entry| entry.id.clone()).ok_or_else(|| {
        let error = Error::not_found(format!("track {} has no entry \"{}\"", track.id, text::excerpt(typed, 60)));
        error.hint(format!("`fairway memory show --track {}` gives each entry's id", track.id))
    })
}

/// An entry is about the tasks that it names as whole words, or else those that were given with it.
fn entry_about(tx: &mut Transaction<'_>, section: Section, text: String, given: &[TaskId]) -> Result<NewEntry> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
    let words: BTreeSet<TaskId> = words.filter_map(|word| word.trim_end_matches('.').parse().ok()).collect();
    tx.load_statuses(&words)?;
    let view = tx.view();
    // One that mentions work which is finished already looks back at it, as in "follow up on T-1".
    let open = |id: &TaskId| view.world.status_of(id).is_some_and(|status| !view.config.states.is_terminal(status));
    let named: Vec<_> = words.into_iter().filter(open).collect();
    let task_ids = if named.is_empty() { given.iter().filter(|id| open(id)).cloned().collect() } else { named };
    Ok(NewEntry { task_ids, ..NewEntry::new(section, text) })
}

fn check_sources(tx: &mut Transaction<'_>, sources: &Sources) -> Result<()> {
    let mut check = |what: &str, ids: &BTreeSet<Seq>, is: fn(&Event) -> bool| {
        ids.iter().try_for_each(|&id| match tx.reader.fact(id)? {
            Some(fact) if is(&fact.event) => Ok(()),
            _ => Err(Error::not_found(format!("there is no {what} with id {id}"))
                .hint("`fairway log TASK` gives each fact's id")),
        })
    };
    check("checkpoint", &sources.source_checkpoint_ids, |event| matches!(event, Event::Checkpoint(_)))?;
    check("evidence", &sources.source_evidence_ids, |event| matches!(event, Event::Evidence(_)))?;
    check("review", &sources.source_review_ids, |event| matches!(event, Event::Reviewed(_)))
}
