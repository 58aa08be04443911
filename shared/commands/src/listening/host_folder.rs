//! Where one user's sleeping agents meet on a host. It holds plain files and their locks: those end with their process,
//! need no short path, and are allowed in sandboxes that forbid sockets. Nothing here has to outlive a process.
//!
//! A sandboxed agent can write here, and those who meet here may be outside its sandbox. So the folder is held open, no
//! link is followed, and only a file that was just made is written to.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use fairway_model::text::digest;
use rustix::fs::{AtFlags, CWD, Dir, Mode, OFlags, mkdirat, openat, renameat, unlinkat};
use rustix::io::Errno;
use rustix::process::geteuid;

/// Opening a FIFO would otherwise wait for its other end.
const WARILY: OFlags = OFlags::NOFOLLOW.union(OFlags::NONBLOCK).union(OFlags::CLOEXEC);
const LONGEST_FILE: u64 = 16 << 20;

#[derive(Clone)]
pub(super) struct HostFolder {
    held: Arc<File>,
    path: PathBuf,
}

impl HostFolder {
    /// Makes the folder for those who give the same `purpose`, unless it is there.
    pub fn of(purpose: &str) -> io::Result<Self> {
        let (temporary, name) = (std::env::temp_dir(), &digest(purpose)[..16]);
        fs::create_dir_all(&temporary)?;
        let own = temporary.join(format!("fairway-user-{}", geteuid().as_raw()));
        let held = private_folder(private_folder(CWD, &own)?, name.as_ref())?;
        Ok(Self { held: held.into(), path: own.join(name) })
    }

    fn open(&self, name: &str, how: OFlags) -> io::Result<File> {
        let file = File::from(openat(&*self.held, name, how | WARILY, Mode::RUSR | Mode::WUSR)?);
        let found = file.metadata()?;
        // One with a second name may be any file of the user's.
        if found.is_file() && found.nlink() <= 1 { Ok(file) } else { Err(ErrorKind::PermissionDenied.into()) }
    }

    /// To lock or to [`beat`]. It is made if it is not there.
    pub fn file(&self, name: &str) -> io::Result<File> {
        self.open(name, OFlags::RDWR | OFlags::CREATE)
    }

    /// The file, locked until it is dropped. With none, another has it.
    pub fn try_lock(&self, name: &str) -> io::Result<Option<File>> {
        let file = self.file(name)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(fs::TryLockError::WouldBlock) => Ok(None),
            Err(fs::TryLockError::Error(error)) => Err(error),
        }
    }

    /// Whether the file is there, and nobody has its lock.
    pub fn is_abandoned(&self, name: &str) -> bool {
        self.open(name, OFlags::RDONLY).is_ok_and(|file| file.try_lock().is_ok())
    }

    /// Puts a new file there, whole and locked, in the place of whatever has that name.
    pub fn put(&self, name: &str, content: &[u8]) -> io::Result<File> {
        let draft = unique_name()?;
        let mut file = self.open(&draft, OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL)?;
        let written = file.lock().and_then(|()| file.write_all(content));
        let placed = written.and_then(|()| Ok(renameat(&*self.held, &draft, &*self.held, name)?));
        placed.map(|()| file).inspect_err(|_| self.remove(&draft))
    }

    pub fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        let mut content = Vec::new();
        self.open(name, OFlags::RDONLY)?.take(LONGEST_FILE).read_to_end(&mut content).map(|_| content)
    }

    pub fn remove(&self, name: &str) {
        unlinkat(&*self.held, name, AtFlags::empty()).unwrap_or_default();
    }

    pub fn names(&self) -> impl Iterator<Item = String> {
        let entries = Dir::read_from(&*self.held).into_iter().flatten().map_while(Result::ok);
        entries.filter_map(|entry| entry.file_name().to_str().ok().map(String::from))
    }

    /// Goes by the path, so that it finds nothing in a folder that was moved away, where nobody new will come.
    pub fn look_at(&self, name: &str) -> Option<fs::Metadata> {
        self.path.join(name).symlink_metadata().ok()
    }
}

pub(super) fn unique_name() -> io::Result<String> {
    getrandom::u64().map(|number| format!("{number:016x}")).map_err(|error| io::Error::other(error.to_string()))
}

fn private_folder(parent: impl AsFd, name: &Path) -> io::Result<File> {
    mkdirat(&parent, name, Mode::RWXU).or_else(|error| if error == Errno::EXIST { Ok(()) } else { Err(error) })?;
    let folder = File::from(openat(&parent, name, OFlags::DIRECTORY | WARILY, Mode::empty())?);
    let found = folder.metadata()?;
    // Another user could have made it first, to read the notes or to withhold the hints.
    let is_private = found.uid() == geteuid().as_raw() && found.mode() & 0o077 == 0;
    if is_private { Ok(folder) } else { Err(ErrorKind::PermissionDenied.into()) }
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
    pub fn has_stopped(&mut self, folder: &HostFolder, name: &str, limit: Duration) -> bool {
        let last = folder.look_at(name).and_then(|file| file.modified().ok());
        self.0.take_if(|(seen, _)| *seen != last);
        self.0.get_or_insert((last, Instant::now())).1.elapsed() > limit
    }
}
