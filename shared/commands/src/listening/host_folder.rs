//! Where one user's sleeping agents meet on a host. It holds plain files and their locks: those end with their process,
//! need no short path, and are allowed in sandboxes that forbid sockets. Nothing here has to outlive a process.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use fairway_model::text::digest;

/// Makes the folder for those who give the same `purpose`, unless it is there.
pub(super) fn host_folder(purpose: &str) -> io::Result<PathBuf> {
    let (user, mut private) = (rustix::process::geteuid().as_raw(), DirBuilder::new());
    let own = std::env::temp_dir().join(format!("fairway-user-{user}"));
    private.recursive(true).mode(0o700).create(&own)?;
    let found = fs::symlink_metadata(&own)?;
    // Another user could have made it first, to read the notes or to withhold the hints.
    if !found.is_dir() || found.uid() != user || found.mode() & 0o077 != 0 {
        return Err(ErrorKind::PermissionDenied.into());
    }
    let folder = own.join(&digest(purpose)[..16]);
    private.create(&folder).map(|()| folder)
}

/// The file, locked until it is dropped. With none, another has it.
pub(super) fn try_lock(path: &Path) -> io::Result<Option<File>> {
    let file = File::options().write(true).create(true).truncate(false).open(path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(fs::TryLockError::WouldBlock) => Ok(None),
        Err(fs::TryLockError::Error(error)) => Err(error),
    }
}

/// Shows a [`Pulse`] that things move.
pub(super) fn beat(file: &File) {
    file.set_modified(SystemTime::now()).unwrap_or_default();
}

/// Notices a lock whose holder is frozen, as by Ctrl-Z. It goes by the steady clock, which a laptop's sleep stops too.
#[derive(Default)]
pub(super) struct Pulse(Option<(Option<SystemTime>, Instant)>);

impl Pulse {
    /// Whether the file has had no [`beat`] for `limit`, as far as these calls have seen.
    pub fn has_stopped(&mut self, path: &Path, limit: Duration) -> bool {
        let last = fs::metadata(path).and_then(|file| file.modified()).ok();
        self.0.take_if(|(seen, _)| *seen != last);
        self.0.get_or_insert((last, Instant::now())).1.elapsed() > limit
    }
}
