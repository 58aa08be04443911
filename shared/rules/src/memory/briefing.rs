//! What a new session is told as it starts.

use fairway_model::sessions::Agent;
use fairway_model::{Interface, NextStep, Result, TrackId, text};
use fairway_state::View;

use super::{DEFAULT_BUDGET, memory_packet};

/// The packets of `tracks`, which share one budget, and the names of `others`.
pub fn briefing_of(
    view: View<'_>,
    tracks: &[TrackId],
    others: &[TrackId],
    agent: Agent,
    interface: Interface,
) -> Result<String> {
    let mut briefing = String::new();
    for track in tracks {
        briefing += "\n";
        briefing += &memory_packet(view, track, Some(agent), interface, DEFAULT_BUDGET / tracks.len())?.text;
    }
    if !others.is_empty() {
        let read = interface.name(&NextStep::ReadMemory(others[0].clone()));
        briefing += &format!("\nOther tracks: {}. To read the first: {read}\n", text::abridged(others, 5));
    }
    Ok(briefing)
}
