//! A repo of our own that borrows another's objects, and has none of its settings.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::program::Git;
use crate::{Checkout, Result};

pub(crate) struct Scratch {
    folder: TempDir,
    top: PathBuf,
}

impl Scratch {
    /// `sample` is any object id of the repo, whose length shows the hash function.
    pub fn over(checkout: &Checkout, sample: Option<&str>) -> Result<Self> {
        let scratch = Self { folder: TempDir::with_prefix("fairway-git-")?, top: checkout.top.clone() };
        fs::create_dir_all(scratch.path("objects/info"))?;
        fs::create_dir(scratch.path("refs"))?;
        fs::write(scratch.path("HEAD"), "ref: refs/heads/none\n")?;
        fs::write(scratch.path("objects/info/alternates"), checkout.common.join("objects").as_os_str().as_bytes())?;
        if sample.is_some_and(|id| id.len() == 64) {
            let format = "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n";
            fs::write(scratch.path("config"), format)?;
        }
        scratch.borrow(&checkout.common.join("shallow"), "shallow")?;
        Ok(scratch)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Links to `file`, if there is one.
    pub fn borrow(&self, file: &Path, name: &str) -> Result<()> {
        if file.exists() {
            let link = self.path(name);
            link.parent().map(fs::create_dir_all).transpose()?;
            std::os::unix::fs::symlink(file, link)?;
        }
        Ok(())
    }

    /// The checkout's `.gitattributes` apply, but a filter or merge driver that they name is defined nowhere.
    pub fn git(&self) -> Git {
        let git = Git::at(&self.top).env("GIT_DIR", self.folder.path()).env("GIT_WORK_TREE", &self.top);
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_CONFIG_COUNT", "0")
    }
}
