//! Where a checkout keeps its things. Read from git's files, so that asking starts no program.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::DirEntryExt;
use std::path::{Path, PathBuf};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Checkout {
    pub top: PathBuf,
    /// Holds this checkout's `HEAD` and index.
    pub(crate) private: PathBuf,
    /// Holds the objects and refs, for every worktree of the repo.
    pub common: PathBuf,
}

pub(crate) fn branch_in(folder: &Path) -> Option<String> {
    let head = fs::read_to_string(folder.join("HEAD")).ok()?;
    head.trim().strip_prefix("ref: refs/heads/").filter(|&name| name != ".invalid").map(Into::into)
}

impl Checkout {
    pub fn around(folder: &Path) -> Option<Self> {
        folder.ancestors().find_map(Self::at)
    }

    pub(crate) fn at(top: &Path) -> Option<Self> {
        let is_bare = top.join("objects").is_dir() && top.join("refs").is_dir();
        let private = match fs::read_to_string(top.join(".git")) {
            Ok(pointer) => top.join(pointer.strip_prefix("gitdir:")?.trim()),
            Err(_) => {
                Some(if is_bare { top.into() } else { top.join(".git") }).filter(|git| git.join("HEAD").exists())?
            }
        };
        let common =
            fs::read_to_string(private.join("commondir")).map_or(private.clone(), |to| private.join(to.trim()));
        Some(Self { top: top.canonicalize().ok()?, common: common.canonicalize().unwrap_or(common), private })
    }

    /// The branch that is checked out, even if it has no commit yet.
    pub fn branch(&self) -> Option<String> {
        branch_in(&self.private)
    }

    /// A bare repo has no files of its own, and no index.
    pub fn has_files(&self) -> bool {
        self.private.join("index").exists() || self.private != self.top && !self.says_bare()
    }

    pub(crate) fn says_bare(&self) -> bool {
        let config = fs::read_to_string(self.common.join("config")).unwrap_or_default();
        config.lines().any(|line| line.split_whitespace().eq(["bare", "=", "true"]))
    }

    /// Differs once a branch has moved, here or by a fetch. Git moves a ref by renaming a new file over it.
    pub fn refs_stamp(&self) -> u64 {
        let mut stamp = DefaultHasher::new();
        let modified = |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok();
        modified(&self.common.join("packed-refs")).hash(&mut stamp);
        let mut folders = ["refs/heads", "refs/remotes", "reftable"].map(|name| self.common.join(name)).to_vec();
        while let Some(folder) = folders.pop() {
            modified(&folder).hash(&mut stamp);
            for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
                entry.ino().hash(&mut stamp);
                folders.extend(entry.file_type().is_ok_and(|kind| kind.is_dir()).then(|| entry.path()));
            }
        }
        stamp.finish()
    }
}
