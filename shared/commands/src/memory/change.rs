//! Changing a track's memory. Each change is worked out under the write lock, so racing writers lose nothing.

use std::collections::BTreeSet;

use fairway_append::{Record, Transaction, Writer};
use fairway_model::memory::Sources;
use fairway_model::{Error, Event, Result, Seq, Subject, TaskId, TrackId};
use fairway_queries::track_snapshot;
use fairway_rules::decisions::memory::{MemoryRequest, change, possible_ids};
use fairway_rules::decisions::tracks::leave;
use fairway_rules::memory::{TrackReport, track_report};
use fairway_state::Track;
use fairway_store::Scope;

/// A track exists from its first use.
pub fn change_memory(writer: &mut Writer, id: &TrackId, request: MemoryRequest) -> Result<TrackReport> {
    writer.write(|tx| {
        tx.load_subjects([&Subject::from(id)])?;
        let track = tx.view().track(id).cloned().unwrap_or_else(|| Track::new(id.clone()));
        request.tasks.iter().try_for_each(|id| tx.task(id).map(drop))?;
        for dropped in &request.dropped_tasks {
            tx.load(Scope::Task(dropped.clone()))?;
            let task = tx.task(dropped)?;
            leave(tx.view(), id, &task, &request.dropped_tasks)?.map(|event| tx.record(dropped, event)).transpose()?;
        }
        check_sources(tx, &request.sources)?;
        tx.load_statuses(&request.entries.iter().flat_map(|(_, text)| possible_ids(text)).collect::<Vec<_>>())?;
        let members = if request.from_checkpoints { load_members(tx, &track, &request)? } else { BTreeSet::new() };
        tx.record(id, change(tx.view(), &track, &members, request.clone())?)
    })?;
    Ok(track_report(track_snapshot(writer, id, None)?.view(), id))
}

/// The tasks that the track has after `request`, finished ones too.
fn load_members(tx: &mut Transaction<'_>, track: &Track, request: &MemoryRequest) -> Result<BTreeSet<TaskId>> {
    let listed = track.tasks.iter().chain(&request.tasks).filter(|id| !request.dropped_tasks.contains(id));
    let mut ids: BTreeSet<_> = listed.cloned().collect();
    ids.extend(tx.reader.tasks_naming_track(&track.id)?.into_iter().filter(|id| !request.dropped_tasks.contains(id)));
    ids.extend(tx.reader.descendants_of(&ids)?);
    tx.load_subjects(&ids.iter().map(Subject::from).collect::<Vec<_>>()).map(|()| ids)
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
