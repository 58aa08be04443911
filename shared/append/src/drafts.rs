//! Files that hold data. Each is private to its user, and appears whole or not at all.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use fairway_database::{Location, create_private, has_log, with_suffix};
use fairway_model::{Error, Result, Time};
use fairway_store::Project;
use fairway_store::keeping::SHELTER;
use tempfile::TempDir;

/// What SQLite adds to a database's name for the files that it keeps beside it.
pub(crate) const SIDE_FILES: [&str; 3] = ["-wal", "-shm", "-journal"];

const DRAFT_PREFIX: &str = ".fairway-draft-";

/// The folders of this process's drafts.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Removes every unfinished file, for a process that is about to end. None is begun until `end` returns.
pub fn abandon_drafts(end: impl FnOnce()) {
    let drafts = DRAFTS.lock().expect("no holder panics");
    for folder in drafts.iter() {
        // Its writer is still running, and can add a journal to a folder that it can still find.
        let doomed = with_suffix(folder, "-abandoned");
        drop(fs::rename(folder, &doomed).and_then(|()| fs::remove_dir_all(doomed)));
    }
    end();
}

/// Removes the drafts of processes that were killed outright. One that lives holds a lock on its own.
fn sweep_drafts(folder: &Path) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    for draft in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(DRAFT_PREFIX)) {
        let age = draft.metadata().ok().and_then(|draft| draft.modified().ok()?.elapsed().ok());
        if age > Some(Duration::from_secs(60)) && File::open(draft.path()).is_ok_and(|draft| draft.try_lock().is_ok()) {
            drop(fs::remove_dir_all(draft.path()));
        }
    }
}

/// For a small file that can be made again. It is replaced in one step, and a link in its place is not followed.
pub(crate) fn replace_if_different(path: &Path, content: &[u8]) -> io::Result<()> {
    if fs::read(path).is_ok_and(|held| held == content) {
        return Ok(());
    }
    let readable = std::os::unix::fs::PermissionsExt::from_mode(0o666);
    let mut file = tempfile::Builder::new().permissions(readable).tempfile_in(folder_of(path))?;
    file.write_all(content)?;
    Ok(file.persist(path).map(drop)?)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A new name in the project's `backups` folder.
pub(crate) fn backup_path(project: &Project, occasion: &str) -> Result<PathBuf> {
    let folder = project.local_backups();
    match DirBuilder::new().mode(0o700).create(&folder) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        made => made.and_then(|()| fs::write(folder.join(".gitignore"), "*\n")),
    }
    .map_err(|error| Error::file("create", &folder, &error))?;
    if project.keeping.repo.is_some() {
        drop(make_shelter(&folder));
    }
    Ok(folder.join(format!("{}-{occasion}.db", Time::system().utc().format("%Y%m%dT%H%M%S%.3fZ"))))
}

/// A file that is being written, and gets its name when it is finished.
pub(crate) struct Draft {
    _folder: TempDir,
    _lock: File,
    path: PathBuf,
    destination: PathBuf,
    overwrite: bool,
}

impl Draft {
    pub fn new(destination: &Path, overwrite: bool) -> Result<Self> {
        if let Ok(existing) = destination.metadata() {
            let taken = Error::refused(format!("{} exists already", destination.display()));
            match (existing.is_file(), overwrite) {
                (false, _) => return Err(taken.hint("name a file to write")),
                (true, false) => return Err(taken.hint("choose another name, or pass --force to replace it")),
                (true, true) => {}
            }
        }
        let failed = |error| Error::file("write", destination, &error);
        sweep_drafts(folder_of(destination));
        let mut drafts = DRAFTS.lock().expect("no holder panics");
        let folder = TempDir::with_prefix_in(DRAFT_PREFIX, folder_of(destination)).map_err(failed)?;
        drafts.retain(|folder| folder.exists());
        drafts.push(folder.path().into());
        let lock = File::open(folder.path()).map_err(failed)?;
        // A network share may have no locks. Nobody sweeps there either.
        drop(lock.try_lock());
        let path = std::path::absolute(folder.path().join("draft.db")).map_err(failed)?;
        create_private(&path).map_err(failed)?;
        Ok(Self { _folder: folder, _lock: lock, path, destination: destination.into(), overwrite })
    }

    /// For a name that the user chose, which must not be part of the database.
    pub fn beside_database(project: &Project, destination: &Path, overwrite: bool) -> Result<Self> {
        let parts = project.database.file().into_iter().flat_map(|path| {
            SIDE_FILES.into_iter().chain([""]).map(|suffix| Location::File(with_suffix(path, suffix)))
        });
        if parts.into_iter().any(|part| part.is_file(destination)) {
            let error = Error::refused(format!("{} is the database itself", destination.display()));
            return Err(error.hint("choose another name"));
        }
        Self::new(destination, overwrite)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn finish(self) -> Result<PathBuf> {
        if has_log(&self.path) {
            let error = Error::refused(format!("cannot finish writing {}", self.destination.display()));
            return Err(error.hint("nothing was changed; check that the disk has room"));
        }
        let named = File::open(&self.path).and_then(|file| file.sync_all()).and_then(|()| {
            let path = tempfile::TempPath::try_from_path(&self.path)?;
            if self.overwrite {
                path.persist(&self.destination)?
            } else {
                path.persist_noclobber(&self.destination)?
            }
            File::open(folder_of(&self.destination))?.sync_all()
        });
        named.map_err(|error| Error::file("write", &self.destination, &error)).map(|()| self.destination)
    }
}

/// Has `build` make a database, which appears at `path` only once it is whole.
pub(crate) fn create_database<T>(
    project: &Project,
    path: &Path,
    build: impl FnOnce(&Project) -> Result<T>,
) -> Result<T> {
    fs::create_dir_all(folder_of(path)).map_err(|error| Error::file("create", path, &error))?;
    let draft = Draft::new(path, false)?;
    let built = build(&project.on_scratch_file(draft.path().into()))?;
    // SQLite would apply the log of the database that was deleted to this one.
    SIDE_FILES.iter().filter(|_| !path.exists()).for_each(|suffix| drop(fs::remove_file(with_suffix(path, suffix))));
    draft.finish().map(|_| built)
}

/// Has `build` make a new database, and puts that in the place of the project's, which is kept beside it unaltered.
pub fn swap_database<T>(
    project: &Project,
    label: &str,
    build: impl FnOnce(&Project) -> Result<T>,
) -> Result<(T, PathBuf)> {
    let named = project.database.file().expect("only a file is swapped");
    let path = &named.canonicalize().map_err(|error| Error::file("open", named, &error))?;
    let draft = Draft::new(path, true)?;
    let built = build(&project.on_scratch_file(draft.path().into()))?;

    let numbered = (1..).map(|number| if number == 1 { format!(".{label}") } else { format!(".{label}-{number}") });
    let kept = numbered.map(|suffix| with_suffix(path, &suffix)).find(|kept| !kept.exists()).expect("endless");
    let parts = || [""].into_iter().chain(SIDE_FILES).filter(|suffix| with_suffix(path, suffix).exists());
    // Git ignores the file that is set aside, so `git clean -x` would remove it.
    if project.keeping.repo.is_some() && !folder_of(path).ends_with(SHELTER) {
        let backup = backup_path(project, label)?;
        for (from, to) in parts().map(|suffix| (with_suffix(path, suffix), with_suffix(&backup, suffix))) {
            let copied = fs::hard_link(&from, &to).or_else(|_| fs::copy(&from, &to).map(drop));
            copied.map_err(|error| Error::file("back up", &from, &error))?;
        }
    }
    // The copy is whole before anything is removed, and the main file goes first: at no instant is there
    // a database that lacks its write-ahead log, or that has another's.
    let set_aside = parts()
        .try_for_each(|suffix| fs::hard_link(with_suffix(path, suffix), with_suffix(&kept, suffix)))
        .and_then(|()| parts().try_for_each(|suffix| fs::remove_file(with_suffix(path, suffix))));
    set_aside.map_err(|error| Error::file("set aside", path, &error))?;
    draft.finish().map(|_| (built, kept))
}

/// Makes `folder` an empty git repo that ignores all that it holds.
pub(crate) fn make_shelter(folder: &Path) -> io::Result<()> {
    let git = folder.join(".git");
    fs::create_dir_all(folder).and_then(|()| match folder.is_symlink() {
        true => Err(io::Error::other("it is a link")),
        false if git.join("HEAD").exists() => Ok(()),
        false => {
            ["objects", "refs"].iter().try_for_each(|name| fs::create_dir_all(git.join(name)))?;
            replace_if_different(&folder.join(".gitignore"), b"*\n")?;
            replace_if_different(&git.join("HEAD"), b"ref: refs/heads/unused\n")
        }
    })
}
