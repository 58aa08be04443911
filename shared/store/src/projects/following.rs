//! The list as it changes, for a process that stays.

use std::path::Path;
use std::time::{Duration, SystemTime};

use fairway_model::{Error, Result};

use super::ProjectList;

/// An editor may empty a file before it fills it, and an empty list would stop every project.
const SAVING: Duration = Duration::from_millis(100);

pub struct ListFollower {
    /// The last that could be read.
    pub list: ProjectList,
    /// Why the list on disk is not the one in use.
    pub error: Option<Error>,
    stamp: Stamp,
}

type Stamp = Option<(SystemTime, u64)>;

fn stamp_in(folder: &Path) -> Stamp {
    let file = folder.join(ProjectList::FILE).metadata().ok()?;
    Some((file.modified().ok()?, file.len()))
}

impl ListFollower {
    /// How often to call [`ListFollower::poll`].
    pub const POLL: Duration = Duration::from_secs(1);

    pub fn start() -> Result<Self> {
        let stamp = stamp_in(&ProjectList::folder()?);
        Ok(Self { list: ProjectList::read()?, error: None, stamp })
    }

    /// Says whether the file was saved again. At rest it costs one system call.
    pub fn poll(&mut self) -> bool {
        let folder = &self.list.folder;
        let stamp = stamp_in(folder);
        if stamp == self.stamp {
            return false;
        }
        std::thread::sleep(SAVING);
        let read = ProjectList::source(folder).and_then(|source| ProjectList::parse(folder, &source));
        if stamp_in(folder) != stamp {
            return false;
        }
        (self.stamp, self.error) = (stamp, read.map(|list| self.list = list).err());
        true
    }

    /// All that is wrong with the file.
    pub fn problems(&self) -> Vec<Error> {
        let broken = self.error.iter().map(|error| error.clone().at("the last good list is still in use"));
        broken.chain(self.list.mistakes.iter().cloned()).collect()
    }
}
