//! The notes that a project's sleepers leave on their host. A note that is gone tells its sleeper to poll, so a hint
//! cannot be missed, and a folder that is cleared away costs one poll each.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use fairway_database::CURRENT;
use fairway_model::{NewsKey, Seq, Subject};
use fairway_store::Project;
use serde::{Deserialize, Serialize};

use super::host_folder::host_folder;
use super::interest::Interest;

const ENDING: &str = "note";

/// What a sleeper listens for, and how things stood when it found no news.
#[derive(Serialize, Deserialize)]
pub(super) struct Note {
    pub interest: Interest,
    pub head: Seq,
    pub is_parked: bool,
    /// For a hook, which ends once nothing keeps it waiting.
    pub kept_waiting_by: Option<Subject>,
    pub taken_offers: Vec<NewsKey>,
}

/// For those who would all find the same news: one version, on one database, under one config.
pub(super) fn folder_of(project: &Project) -> io::Result<PathBuf> {
    let Project { database, root, config_path, .. } = project;
    let (version, options) = (env!("CARGO_PKG_VERSION"), database.server().and_then(|server| server.get_options()));
    host_folder(&format!("{version} {CURRENT} {database} {options:?} {root:?} {config_path:?}"))
}

/// The longest parked first.
pub(super) fn notes_in(folder: &Path) -> Vec<PathBuf> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut notes: Vec<_> = files.filter(|path| path.extension().is_some_and(|it| it == ENDING)).collect();
    notes.sort();
    notes
}

impl Note {
    /// Each gets a new name, so that a reader can keep what it has read.
    pub fn leave_in(&self, folder: &Path) -> io::Result<LeftNote> {
        let mut draft =
            tempfile::Builder::new().prefix(&format!("{:019}-", self.interest.parked.seq)).tempfile_in(folder)?;
        draft.as_file().lock()?;
        draft.write_all(&serde_json::to_vec(self)?)?;
        let path = draft.path().with_extension(ENDING);
        Ok(LeftNote { _lock: draft.persist(&path)?, path })
    }

    pub fn read(path: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(path).ok()?).ok()
    }
}

/// Whether its sleeper was killed.
pub(super) fn is_abandoned(note: &Path) -> bool {
    File::open(note).is_ok_and(|file| file.try_lock().is_ok())
}

pub(super) fn hint(note: &Path) {
    fs::remove_file(note).unwrap_or_default();
}

/// Withdrawn when it is dropped.
pub(super) struct LeftNote {
    path: PathBuf,
    _lock: File,
}

impl LeftNote {
    pub fn is_there(&self) -> bool {
        self.path.exists()
    }
}

impl Drop for LeftNote {
    fn drop(&mut self) {
        hint(&self.path);
    }
}
