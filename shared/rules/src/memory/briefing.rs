//! What a new session is told as it starts.

use std::cmp::Reverse;

use fairway_model::sessions::Agent;
use fairway_model::{Result, TrackId, text};
use fairway_state::View;

use super::{DEFAULT_BUDGET, memory_packet};
use crate::sessions::SessionRow;

const TRACKS_IN_A_BRIEFING: usize = 3;

/// The memory that a new session starts from: `wanted`, else its task's tracks, else those last refreshed.
pub fn briefing_for(view: View<'_>, session: &SessionRow, agent: Agent, wanted: &[TrackId]) -> Result<String> {
    let task = session.registration.task_id.as_ref().and_then(|id| view.task(id).ok());
    let mut tracks = wanted.to_vec();
    if tracks.is_empty() {
        tracks.extend(task.filter(|task| !view.is_finished(task)).into_iter().flat_map(|task| view.tracks_of(task)));
    }
    if tracks.is_empty() {
        let mut kept: Vec<_> =
            view.world.tracks.values().filter(|track| track.is_active() && track.refreshed.is_some()).collect();
        kept.sort_by_key(|track| Reverse(track.refreshed));
        tracks.extend(kept.iter().map(|track| track.id.clone()));
    }
    let others = tracks.split_off(tracks.len().min(TRACKS_IN_A_BRIEFING));
    let mut briefing = String::new();
    for track in &tracks {
        briefing += "\n";
        briefing += &memory_packet(view, track, Some(agent), DEFAULT_BUDGET / tracks.len())?.text;
    }
    if !others.is_empty() {
        briefing += &format!("\nOther tracks: {}. See: fairway memory packet --track ID\n", text::abridged(&others, 5));
    }
    Ok(briefing)
}
