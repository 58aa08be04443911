//! Hints on SQLite, which are file events. A process has one watcher for all its projects: Linux allows a user 128.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::PollNow;
use crate::with_suffix;

/// Apart from [`WATCHED`], which the watcher's thread locks while a call to the watcher waits for that thread.
static WATCHER: Mutex<Option<RecommendedWatcher>> = Mutex::new(None);

static WATCHED: Mutex<Vec<Arc<Watched>>> = Mutex::new(Vec::new());

struct Watched {
    file: PathBuf,
    poll_now: PollNow,
}

/// Made anew after each commit. The database's own file events come before the commit is visible,
/// and opening that file a second time would drop SQLite's locks on it.
pub(super) fn hint_file(database: &Path) -> PathBuf {
    with_suffix(database, "-hint")
}

pub(super) struct FileWatch(Arc<Watched>);

impl FileWatch {
    pub fn start(database: &Path, poll_now: PollNow) -> Option<Self> {
        let folder = database.parent()?.canonicalize().ok()?;
        let watched = Arc::new(Watched { file: folder.join(hint_file(database).file_name()?), poll_now });
        let mut watcher = locked(&WATCHER);
        if watcher.is_none() {
            // Any other kind would come with each page that is written to the database.
            let only_new_files = notify::Config::default().with_event_kinds(EventKindMask::CREATE);
            *watcher = RecommendedWatcher::new(pass_on, only_new_files).ok();
        }
        watcher.as_mut()?.watch(&folder, RecursiveMode::NonRecursive).ok()?;
        locked(&WATCHED).push(watched.clone());
        Some(Self(watched))
    }
}

fn pass_on(event: notify::Result<notify::Event>) {
    let Ok(event) = event else { return };
    let is_meant = |watched: &&Arc<Watched>| event.need_rescan() || event.paths.contains(&watched.file);
    let meant: Vec<_> = locked(&WATCHED).iter().filter(is_meant).cloned().collect();
    meant.iter().for_each(|watched| (watched.poll_now)());
}

impl Drop for FileWatch {
    fn drop(&mut self) {
        let (mut watcher, mut others, folder) = (locked(&WATCHER), locked(&WATCHED), self.0.file.parent());
        others.retain(|other| !Arc::ptr_eq(other, &self.0));
        let (is_last, is_shared) = (others.is_empty(), others.iter().any(|other| other.file.parent() == folder));
        drop(others);
        watcher.take_if(|_| is_last);
        if let Some((watcher, folder)) = watcher.as_mut().zip(folder).filter(|_| !is_shared) {
            watcher.unwatch(folder).unwrap_or_default();
        }
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
