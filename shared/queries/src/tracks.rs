//! Reading tracks.

use fairway_model::{Error, Result, Time, TrackId, text};
use fairway_rules::memory::{TrackReport, track_ids, track_report, track_reports};
use fairway_state::Snapshot;
use fairway_store::{Reader, Scope};

/// The open work, with one track that must exist, even if it is archived.
pub fn track_snapshot(reader: &mut Reader, id: &TrackId, at: Option<Time>) -> Result<Snapshot> {
    let snapshot = reader.snapshot(Scope::OpenAnd(vec![id.into()]), at)?;
    let known = track_ids(snapshot.view());
    if known.contains(id) || !reader.tasks_naming_track(id)?.is_empty() {
        return Ok(snapshot);
    }
    let start = format!("start it with `fairway memory update --track {id} --current-objective TEXT`");
    Err(Error::not_found(format!("there is no track {id}")).hint(text::suggestion(id.as_str(), known, &start)))
}

/// One track, or every one in use.
pub fn read_tracks(reader: &mut Reader, id: Option<&TrackId>, at: Option<Time>) -> Result<Vec<TrackReport>> {
    if let Some(id) = id {
        return Ok(vec![track_report(track_snapshot(reader, id, at)?.view(), id)]);
    }
    Ok(track_reports(reader.snapshot(Scope::Open, at)?.view()))
}
