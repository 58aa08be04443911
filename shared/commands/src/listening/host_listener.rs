//! The one sleeper on a host that follows the log for all, on a thread of its own. Whoever holds the lock is that one.
//! Two at once would only hint twice.

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel, sync_channel};
use std::thread::{self, JoinHandle, sleep};
use std::time::{Duration, Instant};

use fairway_database::{Hints, UPGRADE};
use fairway_model::Result;
use fairway_store::{Project, Reader};

use super::host_folder::{HostFolder, Pulse, beat};
use super::notes::{hint, notes_in};
use super::reasons::Reasons;

const LOCK: &str = "listener";
const TRY_THE_LOCK_EVERY: Duration = Duration::from_millis(300);
const BEAT_EVERY: Duration = Duration::from_millis(500);
const FROZEN_AFTER: Duration = Duration::from_secs(3);
/// Also how soon a new note is read.
const POLL: Duration = Duration::from_millis(500);
/// A burst of writes is taken in few polls.
const BETWEEN_POLLS: Duration = Duration::from_millis(50);
/// Then another has a try, whose password or sandbox may be a better one.
const FAILURES_TO_RESIGN: u32 = 4;
const REST_AFTER_RESIGNING: Duration = Duration::from_secs(1);

/// One sleeper's readiness to be its host's listener. Dropping it hands that on.
pub(super) struct Candidate {
    next_try: Instant,
    pulse: Pulse,
    /// The thread that holds the lock, which ends when the sender is dropped.
    serving: Option<(JoinHandle<()>, Sender<()>)>,
}

impl Candidate {
    pub fn new() -> Self {
        Self { next_try: Instant::now(), pulse: Pulse::default(), serving: None }
    }

    /// Takes over if the host has no listener, or a frozen one.
    pub fn stand(&mut self, folder: &HostFolder, project: &Project) {
        if self.serving.take_if(|(thread, _)| thread.is_finished()).is_some() {
            self.next_try = Instant::now() + REST_AFTER_RESIGNING;
        }
        if self.serving.is_some() || Instant::now() < self.next_try {
            return;
        }
        self.next_try = Instant::now() + TRY_THE_LOCK_EVERY;
        if let Ok(Some(lock)) = folder.try_lock(LOCK) {
            // For a person who wonders which process has the connections.
            drop(folder.put("listener.pid", std::process::id().to_string().as_bytes()));
            let ((keep, kept), folder, project) = (channel(), folder.clone(), project.clone());
            let thread = thread::Builder::new().spawn(move || hold(&lock, folder, project, &kept));
            self.serving = thread.ok().map(|thread| (thread, keep));
        } else if self.pulse.has_stopped(folder, LOCK, FROZEN_AFTER) {
            folder.remove(LOCK);
        }
    }
}

/// Apart from the polls, so that a slow database passes for no frozen process, and delays no handing on.
fn hold(lock: &File, folder: HostFolder, project: Project, kept: &Receiver<()>) {
    let (served, (_keep, polls_kept)) = (folder.clone(), channel());
    let Ok(polls) = thread::Builder::new().spawn(move || serve(&served, &project, &polls_kept)) else { return };
    let is_still_ours =
        || lock.metadata().is_ok_and(|ours| folder.look_at(LOCK).is_some_and(|file| file.ino() == ours.ino()));
    while lasts(kept, BEAT_EVERY) && !polls.is_finished() && is_still_ours() {
        beat(lock);
    }
}

/// Pauses, and says whether the sender is still there.
fn lasts(kept: &Receiver<()>, pause: Duration) -> bool {
    kept.recv_timeout(pause) == Err(RecvTimeoutError::Timeout)
}

fn serve(folder: &HostFolder, project: &Project, kept: &Receiver<()>) {
    let (poll_now, hinted) = sync_channel(1);
    let _hints = Hints::start(&project.database, move || poll_now.try_send(()).unwrap_or_default());
    let (mut reasons, mut failures) = (None, 0);
    while failures < FAILURES_TO_RESIGN {
        match poll(&mut reasons, folder, project) {
            // The folder is for the config as it was, which the other clones still have.
            Ok(_)
                if reasons
                    .as_ref()
                    .is_some_and(|it| it.follower.store.project.config_source != project.config_source) =>
            {
                return;
            }
            Ok(pause) => {
                failures = 0;
                hinted.recv_timeout(pause).unwrap_or_default();
            }
            // No wait mends that, and each sleeper has to say so.
            Err(error) if error.hint.as_deref() == Some(UPGRADE) => {
                return notes_in(folder).iter().for_each(|note| hint(folder, note));
            }
            Err(_) => {
                failures += 1;
                sleep(Hints::POLL / 4);
            }
        }
        if !lasts(kept, BETWEEN_POLLS) {
            return;
        }
    }
}

/// Says how long to pause.
fn poll(reasons: &mut Option<Reasons>, folder: &HostFolder, project: &Project) -> Result<Duration> {
    let reasons = match reasons {
        Some(reasons) => reasons,
        None => reasons.insert(Reasons::new(Reader::open(project.clone())?)),
    };
    reasons.hint_sleepers_in(folder).map(|()| reasons.follower.pause_within(POLL))
}
