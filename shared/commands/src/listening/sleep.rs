//! How a listener passes the time between two polls, and whether it keeps its connection meanwhile.

use std::fs::File;
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::{Duration, Instant};

use fairway_append::Writer;
use fairway_database::Hints;
use fairway_store::{Follower, Project};

use super::admission::Admission;
use super::host_listener::Candidate;
use super::notes::{LeftNote, Note, folder_of, notes_in};

const LOOK_AT_THE_NOTE_EVERY: Duration = Duration::from_millis(100);
/// A sleeper polls this often unhinted, or up to half as late again, which bounds what it has to catch up on.
const LONGEST_SLEEP: Duration = Duration::from_secs(4 * 60);
const RETRY_AFTER_A_FAILURE: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct Sleep {
    way: Way,
    /// Held from before it connects until it has settled.
    pub admission: Option<Admission>,
    /// Once it has slept among others.
    candidate: Option<Candidate>,
}

#[derive(Default)]
enum Way {
    #[default]
    Unsettled,
    /// On SQLite, or as its host's only sleeper, which then need not follow more than its own work.
    OwnHints { hinted: Receiver<()>, _hints: Hints, _alone: Option<File> },
    /// It may not use the host's folder, so it polls on its one connection.
    Polling,
    /// With no connection.
    Noted { note: LeftNote, until: Instant },
    /// With no connection, because the last poll failed.
    CutOff { until: Instant },
}

impl Sleep {
    /// Whether the last poll still stands, as far as the host's listener has seen. That one may be in another clone, and
    /// so does not see this config being edited.
    pub fn is_undisturbed(&self, project: &Project) -> bool {
        match &self.way {
            Way::Noted { note, until, .. } => {
                note.is_there() && Instant::now() < *until && project.clone().reload() != Ok(true)
            }
            Way::CutOff { until } => Instant::now() < *until,
            Way::Unsettled | Way::OwnHints { .. } | Way::Polling => false,
        }
    }

    pub fn has_hung_up(&self) -> bool {
        matches!(self.way, Way::Noted { .. } | Way::CutOff { .. })
    }

    /// Waits for a turn to connect, if it has hung up. What it has noted will be out of date.
    pub fn wake(&mut self, project: &Project) {
        if self.has_hung_up() {
            self.way = Way::Unsettled;
            self.admission = Some(Admission::to_wake(&project.database));
        }
    }

    /// Ending hints takes longer than the rest of a command, so it goes on while the news is handed over.
    pub fn end_hints(&mut self) {
        self.way = Way::Unsettled;
    }

    /// After a poll that found nothing. `note` gives none if the poll failed.
    pub fn settle(&mut self, follower: &mut Follower<Writer>, note: impl FnOnce(&Follower<Writer>) -> Option<Note>) {
        match self.way {
            Way::Noted { .. } | Way::CutOff { .. } => {}
            Way::Unsettled | Way::OwnHints { .. } | Way::Polling => self.choose_way(follower, note),
        }
        if self.has_hung_up() {
            follower.hang_up();
        }
        self.admission = None;
    }

    fn choose_way(&mut self, follower: &Follower<Writer>, note: impl FnOnce(&Follower<Writer>) -> Option<Note>) {
        let (project, has_hints) = (&follower.store.project, matches!(self.way, Way::OwnHints { .. }));
        if project.database.file().is_some() {
            if !has_hints {
                self.way = own_hints(project, None);
            }
            return;
        }
        let Ok(folder) = folder_of(project) else {
            self.way = Way::Polling;
            return;
        };
        if self.candidate.is_none() && notes_in(&folder).is_empty() {
            if has_hints {
                return;
            }
            if let Ok(Some(alone)) = folder.try_lock("alone") {
                self.way = own_hints(project, Some(alone));
                return;
            }
        }
        self.way = match note(follower).map(|note| note.leave_in(folder)) {
            None => Way::CutOff { until: Instant::now() + Hints::POLL },
            Some(Err(_)) => Way::Polling,
            Some(Ok(note)) => {
                let spread = f64::from(std::process::id() % 100) / 200.0;
                Way::Noted { note, until: Instant::now() + LONGEST_SLEEP.mul_f64(1.0 + spread) }
            }
        };
    }

    /// Returns after `longest`, after a second, or when there may be news.
    pub fn pause(&mut self, follower: &mut Follower<Writer>, longest: Duration, is_cut_off: bool) {
        // A deadline that is due stays due while the database is away.
        let own_pause = if is_cut_off { RETRY_AFTER_A_FAILURE } else { follower.pause() }.min(longest);
        let end = Instant::now() + longest.min(Hints::POLL);
        match &self.way {
            Way::OwnHints { hinted, .. } => hinted.recv_timeout(own_pause).unwrap_or_default(),
            Way::Unsettled | Way::Polling => std::thread::sleep(own_pause),
            Way::CutOff { until } => std::thread::sleep(end.min(*until).saturating_duration_since(Instant::now())),
            Way::Noted { note, .. } => {
                while note.is_there()
                    && let Some(left) = end.checked_duration_since(Instant::now())
                {
                    self.candidate.get_or_insert_with(Candidate::new).stand(&note.folder, &follower.store.project);
                    std::thread::sleep(left.min(LOOK_AT_THE_NOTE_EVERY));
                }
            }
        }
    }
}

fn own_hints(project: &Project, alone: Option<File>) -> Way {
    let (poll_now, hinted) = sync_channel(1);
    let first = poll_now.clone();
    let hints = Hints::start(&project.database, move || poll_now.try_send(()).unwrap_or_default());
    // A fact may have come before the hints began.
    first.try_send(()).unwrap_or_default();
    Way::OwnHints { hinted, _hints: hints, _alone: alone }
}
