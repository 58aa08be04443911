//! Where a project's record is kept out of git's reach, and where its backups are.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use fairway_model::{Error, ErrorKind, text};

use super::Project;

/// A folder that git takes for a repo of its own, and so passes over when it cleans or stashes.
pub const SHELTER: &str = ".record";
/// In a project's folder of automatic backups: the copy of the log, the database's path, and the config.
pub const LOG_COPY: &str = "log.jsonl";
pub const ORIGIN: &str = "origin";
pub const KEPT_CONFIG: &str = "last-config.toml";

#[derive(Debug, Clone, Default)]
pub struct Keeping {
    /// The git folder of the repo that the project is in.
    pub repo: Option<PathBuf>,
    /// The database's path as the config gives it, unless another database was chosen.
    pub named: Option<PathBuf>,
    /// The project's own folder of automatic backups, which is outside the work tree.
    pub backups: Option<PathBuf>,
    /// The config in use is not the project's own, so no copy of it is kept.
    pub config_is_stand_in: bool,
}

/// A backup that could take a missing database's place.
pub struct Found {
    pub path: PathBuf,
    /// False if it comes from an earlier folder at this one's path.
    pub of_this_folder: bool,
}

pub fn kept_config(root: &Path) -> PathBuf {
    root.join(".fairway").join(SHELTER).join(KEPT_CONFIG)
}

/// While this file exists, the project's own database is a copy that was left behind for a server.
pub fn moved_mark(named: &Path) -> PathBuf {
    named.with_file_name(SHELTER).join("moved-to-postgres")
}

pub(super) fn refuse_if_moved(named: &Path) -> Result<(), Error> {
    let mark = moved_mark(named);
    let hint = || format!("set FAIRWAY_DB; to go back to the SQLite file, delete {}", mark.display());
    if mark.exists() { Err(Error::refused("this project has moved to Postgres").hint(hint())) } else { Ok(()) }
}

/// Where a database that is called `named` lies once it is sheltered. A link to it then has that name.
pub fn sheltered(named: &Path) -> PathBuf {
    named.with_file_name(SHELTER).join(named.file_name().unwrap_or_default())
}

pub(super) fn is_stray(named: &Path) -> bool {
    !named.is_symlink() && named.is_file() && sheltered(named).exists()
}

/// `$XDG_STATE_HOME/fairway/backups/KEY`. The key follows the project's folder through a rename.
pub fn backups_of(root: &Path, config: &Path) -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let state = variable("XDG_STATE_HOME").or_else(|| Some(variable("HOME")?.join(".local/state")))?;
    let folder = root.metadata().ok()?;
    let born =
        folder.created().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok()).unwrap_or_default();
    let key = text::digest(format!("{} {} {}", folder.ino(), born.as_nanos(), config.file_name()?.display()));
    Some(state.join("fairway/backups").join(&key[..16]))
}

impl Project {
    /// The config's `db_path`, if that is a plain path within a git repo.
    pub fn path_in_repo(&self) -> Option<&str> {
        let path =
            self.keeping.named.as_ref()?.strip_prefix(&self.root).ok().filter(|_| self.keeping.repo.is_some())?;
        let is_plain = |path: &&str| path.chars().all(|c| c.is_alphanumeric() || "/-_. ".contains(c));
        path.to_str().filter(is_plain).filter(|_| path.components().all(|part| matches!(part, Component::Normal(_))))
    }

    /// The file that holds the database which the config calls `named`. A new one in a repo starts in the shelter.
    pub fn file_behind(&self, named: &Path) -> PathBuf {
        let (inside, own_link) = (sheltered(named), fs::read_link(named).ok().filter(|to| to.starts_with(SHELTER)));
        let is_new = || own_link.is_some() || self.path_in_repo().is_some() && named.symlink_metadata().is_err();
        if inside.exists() || is_new() { inside } else { named.into() }
    }

    /// A file that has taken the place of the link to the database, and is not used.
    pub fn stray_database(&self) -> Option<&Path> {
        self.keeping.named.as_deref().filter(|named| is_stray(named))
    }

    /// Where backups go when no file is named: beside a database file, or else beside the config.
    pub fn local_backups(&self) -> PathBuf {
        self.keeping.named.as_deref().or(self.database.file()).unwrap_or(&self.config_path).with_file_name("backups")
    }

    /// The most recent backup of the project's own database file.
    pub fn newest_backup(&self) -> Option<Found> {
        let named = self.keeping.named.as_ref()?;
        let newest = |files: &mut dyn Iterator<Item = PathBuf>| {
            let saved = |path: &Path| path.metadata().ok().filter(|file| file.len() > 0)?.modified().ok();
            files.filter_map(|path| Some((saved(&path)?, path))).max().map(|(_, path)| path)
        };
        let within = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        // What an upgrade or a restore saved is from before it, however new the file.
        let local = within(&self.local_backups()).filter(|path| path.to_string_lossy().ends_with("-backup.db"));
        let automatic = self.keeping.backups.iter().map(|folder| folder.join(LOG_COPY));
        if let Some(path) = newest(&mut local.chain(automatic)) {
            return Some(Found { path, of_this_folder: true });
        }
        let is_from_here = |folder: &PathBuf| {
            fs::read(folder.join(ORIGIN)).is_ok_and(|origin| origin == named.as_os_str().as_encoded_bytes())
        };
        let mut earlier =
            within(self.keeping.backups.as_ref()?.parent()?).filter(is_from_here).map(|folder| folder.join(LOG_COPY));
        newest(&mut earlier).map(|path| Found { path, of_this_folder: false })
    }

    /// For an error in opening the database: if it is missing or damaged and has a backup, the hint restores that.
    pub fn advise_restore(&self, error: Error) -> Error {
        if error.kind == ErrorKind::NotFound && self.database.file().is_some() && !self.root.exists() {
            return Error::not_found(format!("there is no folder at {}", self.root.display())).hint("put it back");
        }
        let (cause, force) = match error.hint.as_deref() {
            _ if error.kind == ErrorKind::NotFound => ("", ""),
            Some(hint) if hint.contains("db restore FILE --force") => ("it is damaged; ", " --force"),
            _ => return error,
        };
        match self.newest_backup() {
            Some(backup) => error.hint(format!("{cause}restore its backup with `{}{force}`", backup.restore_command())),
            None => error,
        }
    }
}

impl Found {
    pub fn restore_command(&self) -> String {
        format!("fairway db restore {}", shlex::try_quote(&self.path.to_string_lossy()).unwrap_or_default())
    }
}
