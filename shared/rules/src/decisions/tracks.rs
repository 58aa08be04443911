//! Taking a task out of a track, however it came to be in it.

use fairway_model::{Error, Event, Result, TaskId, TrackId};
use fairway_state::{Task, View};

/// The fact that `task` needs beside the track's own, if its checkpoints or waits name the track.
///
/// `dropped` are all the tasks that leave together.
pub fn leave(view: View<'_>, track: &TrackId, task: &Task, dropped: &[TaskId]) -> Result<Option<Event>> {
    let is_member = |relative: &&Task| {
        relative.named_tracks.contains(track)
            || view.track(track).is_some_and(|track| track.tasks.contains(relative.id()))
    };
    if let Some(above) = view.lineage(task).filter(|relative| !dropped.contains(relative.id())).find(is_member) {
        let (id, above) = (task.id(), above.id());
        return Err(Error::refused(format!("{id} is in track {track} because it is a part of {above}"))
            .hint(format!("drop {above} too, or give {id} another parent")));
    }
    Ok(task.named_tracks.contains(track).then(|| Event::LeftTrack { track_id: track.clone() }))
}
