//! Tools for track memory.

use fairway_commands::memory::{MemoryRequest, change_memory};
use fairway_model::memory::{Profile, Section};
use fairway_model::{Interface, Result, TaskId, TrackId};
use fairway_queries::{read_tracks, track_snapshot};
use fairway_rules::memory::{DEFAULT_BUDGET, memory_packet};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::answer::{only, page};
use super::tool::{Call, Tool};

/// A track's objective, blockers, next actions and decisions. With no track, lists the tracks; with a cursor, every entry.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadMemory {
    track: Option<TrackId>,
    cursor: Option<String>,
}

impl Tool for ReadMemory {
    const NAME: &str = "read_memory";
    const READ_ONLY: bool = true;

    fn run(self, call: &mut Call) -> Result<Value> {
        let mut reader = call.client.reader()?;
        let Some(id) = self.track else {
            let tracks = read_tracks(&mut reader, None, None)?;
            let rows = tracks.iter().map(|track| only(track, &["track_id", "title", "current_objective", "stale"]));
            return page(rows, self.cursor.as_deref());
        };
        let snapshot = track_snapshot(&mut reader, &id, None)?;
        if let Some((cursor, track)) = self.cursor.as_deref().zip(snapshot.view().track(&id)) {
            return page(
                track.entries.iter().map(
                    |entry| json!({ "id": entry.id, "section": entry.content.section, "text": entry.content.text }),
                ),
                Some(cursor),
            );
        }
        Ok(memory_packet(snapshot.view(), &id, None, Interface::Tools, DEFAULT_BUDGET * 7 / 8)?.text.into())
    }
}

/// Add to a track's memory, for the sessions that come after you.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Remember {
    track: TrackId,
    objective: Option<String>,
    decision: Option<String>,
    blocker: Option<String>,
    next_action: Option<String>,
    open_question: Option<String>,
    /// Put this task in the track
    task: Option<TaskId>,
    /// The text of an entry that no longer holds
    retire: Option<String>,
    #[serde(default)]
    from_checkpoints: bool,
}

impl Tool for Remember {
    const NAME: &str = "remember";

    fn run(self, call: &mut Call) -> Result<Value> {
        let entries = [
            (Section::Decision, self.decision),
            (Section::Blocker, self.blocker),
            (Section::NextAction, self.next_action),
            (Section::OpenQuestion, self.open_question),
        ];
        let request = MemoryRequest {
            profile: Profile { current_objective: self.objective, ..Profile::default() },
            tasks: self.task.into_iter().collect(),
            entries: entries.into_iter().filter_map(|(section, text)| Some((section, text?))).collect(),
            retire: self.retire.into_iter().collect(),
            from_checkpoints: self.from_checkpoints,
            ..MemoryRequest::default()
        };
        let track = change_memory(&mut call.client.writer()?, &self.track, request)?;
        Ok(json!({ "track_id": track.track_id, "entries": track.entries.len() }))
    }
}
