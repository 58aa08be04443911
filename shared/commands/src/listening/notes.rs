//! The notes that a project's sleepers leave on their host. A note that is gone tells its sleeper to poll, so a hint
//! cannot be missed, and a folder that is cleared away costs one poll each.

use std::fs::File;
use std::io;

use fairway_database::CURRENT;
use fairway_model::{NewsKey, Seq, Subject};
use fairway_store::Project;
use serde::{Deserialize, Serialize};

use super::host_folder::{HostFolder, unique_name};
use super::interest::Interest;

const ENDING: &str = ".note";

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

/// For those who would all find the same news: one version, on one database, under one config, in any clone.
pub(super) fn folder_of(project: &Project) -> io::Result<HostFolder> {
    let Project { database, config_source, .. } = project;
    let (version, options) = (env!("CARGO_PKG_VERSION"), database.server().and_then(|server| server.get_options()));
    HostFolder::of(&format!("{version} {CURRENT} {database} {options:?} {config_source}"))
}

/// The longest parked first.
pub(super) fn notes_in(folder: &HostFolder) -> Vec<String> {
    let mut notes: Vec<_> = folder.names().filter(|name| name.ends_with(ENDING)).collect();
    notes.sort();
    notes
}

impl Note {
    /// Each gets a new name, so that a reader can keep what it has read.
    pub fn leave_in(&self, folder: HostFolder) -> io::Result<LeftNote> {
        let name = format!("{:019}-{}{ENDING}", self.interest.parked.seq, unique_name()?);
        Ok(LeftNote { _lock: folder.put(&name, &serde_json::to_vec(self)?)?, folder, name })
    }

    /// None if its sleeper was killed.
    pub fn read(folder: &HostFolder, name: &str) -> Option<Self> {
        serde_json::from_slice(&folder.read(name).ok()?).ok().filter(|_| !folder.is_abandoned(name))
    }
}

pub(super) fn hint(folder: &HostFolder, note: &str) {
    folder.remove(note);
}

/// Withdrawn when it is dropped.
pub(super) struct LeftNote {
    pub folder: HostFolder,
    name: String,
    _lock: File,
}

impl LeftNote {
    pub fn is_there(&self) -> bool {
        self.folder.look_at(&self.name).is_some()
    }
}

impl Drop for LeftNote {
    fn drop(&mut self) {
        hint(&self.folder, &self.name);
    }
}
