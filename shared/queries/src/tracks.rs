//! Reading tracks.

use fairway_model::sessions::Agent;
use fairway_model::{Error, Interface, NextStep, Result, Subject, TaskId, Time, TrackId};
use fairway_rules::memory::{TrackReport, briefing_of, track_ids, track_report, track_reports};
use fairway_state::Snapshot;
use fairway_store::{Reader, Scope};

const TRACKS_IN_A_BRIEFING: usize = 3;

/// Tracks, with their unfinished tasks.
fn with_members(reader: &mut Reader, ids: &[TrackId], at: Option<Time>) -> Result<Snapshot> {
    reader.briefly(|reader| {
        let mut subjects: Vec<_> = ids.iter().map(Subject::from).collect();
        // The index knows only who is a member now.
        if at.is_some() {
            return reader.snapshot(Scope::OpenAnd(subjects), at);
        }
        for id in ids {
            subjects.extend(reader.open_members(id)?);
        }
        reader.snapshot(Scope::Subjects(subjects), None)
    })
}

/// The memory that a new session starts from: `wanted`, else its task's tracks, else those last refreshed.
pub fn read_briefing(
    reader: &mut Reader,
    task: Option<&TaskId>,
    agent: Agent,
    interface: Interface,
    wanted: &[TrackId],
) -> Result<String> {
    let mut tracks = wanted.to_vec();
    if let Some(id) = task.filter(|_| tracks.is_empty()) {
        let snapshot = reader.snapshot(Scope::Subjects(vec![id.into()]), None)?;
        let view = snapshot.view();
        tracks.extend(
            view.find_task(id).filter(|task| !view.is_finished(task)).into_iter().flat_map(|task| view.tracks_of(task)),
        );
    }
    if tracks.is_empty() {
        tracks = reader.kept_tracks()?;
    }
    let (shown, others) = tracks.split_at(tracks.len().min(TRACKS_IN_A_BRIEFING));
    briefing_of(with_members(reader, shown, None)?.view(), shown, others, agent, interface)
}

/// One track that must exist, even if it is archived.
pub fn track_snapshot(reader: &mut Reader, id: &TrackId, at: Option<Time>) -> Result<Snapshot> {
    let snapshot = with_members(reader, std::slice::from_ref(id), at)?;
    if snapshot.view().track(id).is_some() || !reader.tasks_naming_track(id)?.is_empty() {
        return Ok(snapshot);
    }
    let known = track_ids(reader.snapshot(Scope::Open, at)?.view());
    Err(Error::not_found(format!("there is no track {id}")).suggest(
        id.as_str(),
        known,
        "start it with {}",
        NextStep::StartTrack(id.clone()),
    ))
}

/// One track, or every one in use.
pub fn read_tracks(reader: &mut Reader, id: Option<&TrackId>, at: Option<Time>) -> Result<Vec<TrackReport>> {
    if let Some(id) = id {
        return Ok(vec![track_report(track_snapshot(reader, id, at)?.view(), id)]);
    }
    Ok(track_reports(reader.snapshot(Scope::Open, at)?.view()))
}
