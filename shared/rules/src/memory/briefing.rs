//! What a new session is told as it starts.

use fairway_model::sessions::Agent;
use fairway_model::{Result, TrackId, text};
use fairway_state::View;

use super::{DEFAULT_BUDGET, memory_packet};

/// The packets of `tracks`, which share one budget, and the names of `others`.
pub fn briefing_of(view: View<'_>, tracks: &[TrackId], others: &[TrackId], agent: Agent) -> Result<String> {
    let mut briefing = String::new();
    for track in tracks {
        briefing += "\n";
        briefing += &memory_packet(view, track, Some(agent), DEFAULT_BUDGET / tracks.len())?.text;
    }
    if !others.is_empty() {
        briefing += &format!("\nOther tracks: {}. See: fairway memory packet --track ID\n", text::abridged(others, 5));
    }
    Ok(briefing)
}
