//! The files in a checkout, as they are on disk.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::program::Git;
use crate::scratch::Scratch;
use crate::{Change, Checkout, Error, Repo, Result};

/// The settings that say how files map to what is committed. None names a program.
const SETTINGS: &str =
    "^core\\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|excludesfile|attributesfile)$";

/// Keeps a command line short.
const PATHS_AT_ONCE: usize = 1000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Uncommitted {
    /// From the top of the checkout.
    pub path: String,
    pub untracked: bool,
    raw: Vec<u8>,
    /// It is in a submodule, so no tree of this repo can hold it.
    nested: bool,
}

pub(crate) struct Files {
    scratch: Scratch,
    checkout: Checkout,
    settings: Vec<String>,
}

impl Files {
    pub fn at(top: &Path, head: Option<&str>) -> Result<Self> {
        let gone = || Error::Failed(format!("{} is not a checkout", top.display()));
        Self::of(Checkout::at(top).ok_or_else(gone)?, head)
    }

    fn of(checkout: Checkout, head: Option<&str>) -> Result<Self> {
        let scratch = Scratch::over(&checkout, head)?;
        head.map(|head| fs::write(scratch.path("HEAD"), head)).transpose()?;
        for name in ["info/exclude", "info/attributes"] {
            scratch.borrow(&checkout.common.join(name), name)?;
        }
        for entry in fs::read_dir(&checkout.private)?.flatten() {
            if let Some(name) = entry.file_name().to_str().filter(|name| name.starts_with("sharedindex.")) {
                scratch.borrow(&entry.path(), name)?;
            }
        }
        let listed = Git::at(&checkout.top).args(["config", "-z", "--get-regexp", SETTINGS]).pieces(0)?;
        let settings = listed.into_iter().flatten().flat_map(|pair| ["-c".into(), pair.replacen('\n', "=", 1)]);
        Ok(Self { scratch, checkout, settings: settings.collect() })
    }

    pub fn git(&self, index: &Path) -> Git {
        self.scratch.git().env("GIT_INDEX_FILE", index).args(&self.settings)
    }

    pub fn index(&self) -> std::path::PathBuf {
        self.checkout.private.join("index")
    }

    /// Git reads a file again if it is no older than the index, so the copy's time matters.
    fn copy_of_index(&self, modified: Option<SystemTime>) -> Result<std::path::PathBuf> {
        let copy = self.scratch.path("index");
        if let Ok(mut index) = File::open(self.index()) {
            let mut file = File::create(&copy)?;
            std::io::copy(&mut index, &mut file)?;
            file.set_modified(modified.map_or_else(|| index.metadata()?.modified(), Ok)?)?;
        }
        Ok(copy)
    }

    /// With no `paths`, of every file.
    fn status(&self, index: &Path, paths: &[String]) -> Result<Vec<Uncommitted>> {
        let mut found = Vec::new();
        // Git would look inside a submodule under that submodule's own settings.
        let status =
            ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty"];
        self.git(index).args(status).args(["--"]).args(paths).stream(0, |entry| {
            // A folder is listed only if it is another repo or worktree.
            if let Some((state, raw)) = entry.split_at_checked(3).filter(|(_, raw)| !raw.ends_with(b"/")) {
                let path = String::from_utf8_lossy(raw).into_owned();
                found.push(Uncommitted { path, untracked: state == b"?? ", raw: raw.into(), nested: false });
            }
        })?;
        Ok(found)
    }

    fn changed(&self, paths: &[String]) -> Result<Vec<Uncommitted>> {
        let mut found = self.status(&self.index(), paths)?;
        // Unfiltered, a file that LFS or the like manages never matches the index. It is judged by its size and time.
        let filtered = self.filtered(&found)?;
        if !filtered.is_empty() {
            let by_stat =
                self.status(&self.copy_of_index(Some(SystemTime::now() + Duration::from_secs(60)))?, paths)?;
            found.retain(|file| !filtered.contains(&file.path) || by_stat.contains(file));
        }
        Ok(found)
    }

    fn uncommitted(&self) -> Result<Vec<Uncommitted>> {
        let mut found = self.changed(&[])?;
        if self.checkout.top.join(".gitmodules").exists() {
            found.extend(self.in_submodules()?);
        }
        Ok(found)
    }

    fn filtered(&self, files: &[Uncommitted]) -> Result<Vec<String>> {
        let tracked = names(files.iter().filter(|file| !file.untracked));
        if tracked.is_empty() {
            return Ok(Vec::new());
        }
        let git = self.git(&self.index()).args(["check-attr", "-z", "--stdin", "filter"]).input(&tracked)?;
        let answers = git.pieces(0)?.unwrap_or_default();
        let is_set = |answer: &&[String]| !["unspecified", "unset"].contains(&&*answer[2]);
        Ok(answers.chunks_exact(3).filter(is_set).map(|answer| answer[0].clone()).collect())
    }

    fn in_submodules(&self) -> Result<Vec<Uncommitted>> {
        let mut folders = Vec::new();
        self.git(&self.index()).args(["ls-files", "-z", "--stage"]).stream(0, |entry| {
            let path = entry.strip_prefix(b"160000 ").and_then(|rest| rest.splitn(2, |&byte| byte == b'\t').nth(1));
            folders.extend(path.map(|path| Path::new(OsStr::from_bytes(path)).to_owned()));
        })?;
        let mut found = Vec::new();
        for folder in folders {
            let is_inside =
                |inner: &Checkout| inner.top != self.checkout.top && inner.top.starts_with(&self.checkout.top);
            let Some(inner) = Checkout::at(&self.checkout.top.join(&folder)).filter(is_inside) else { continue };
            let head = Git::at(&inner.top).args(["rev-parse", "--quiet", "--verify", "HEAD"]).line()?;
            for file in Self::of(inner, head.as_deref())?.uncommitted()? {
                found.push(Uncommitted { path: format!("{}/{}", folder.display(), file.path), nested: true, ..file });
            }
        }
        Ok(found)
    }
}

fn names<'a>(files: impl Iterator<Item = &'a Uncommitted>) -> Vec<u8> {
    files.flat_map(|file| file.raw.iter().copied().chain([0])).collect()
}

/// What differs from `head`, the commit that is checked out at `top`, and is not ignored.
pub fn uncommitted(top: &Path, head: Option<&str>) -> Result<Vec<Uncommitted>> {
    Files::at(top, head)?.uncommitted()
}

impl Repo {
    /// What is uncommitted at `top`, which has `head` checked out, and would be overwritten by a merge of `work`.
    /// Git looks only at the files that the work changes.
    pub fn in_the_way_of(&self, work: &Change, top: &Path, head: &str) -> Result<Vec<Uncommitted>> {
        let (files, diff) = (Files::at(top, Some(head))?, self.diff(work)?);
        let found: Result<Vec<_>> = diff.paths.chunks(PATHS_AT_ONCE).map(|paths| files.changed(paths)).collect();
        let found = found?.concat();
        if found.is_empty() || found.iter().any(|file| file.untracked) {
            return Ok(found);
        }
        // To a hook of that very merge, its result is not committed yet.
        let on_disk = self.change_with(top, &Change::new(head, head), &found)?.map(|change| change.tip);
        Ok(if on_disk.is_some() && on_disk == self.merged_tree(head, &work.tip)? { Vec::new() } else { found })
    }

    /// The change that committing `files` on `head` would make of the branch. `None` if no commit here could hold them.
    ///
    /// Its tip is a tree, whose new files are only hashed. It can be compared by fingerprint, and in full once a commit
    /// has that tree.
    pub fn change_with(&self, top: &Path, head: &Change, files: &[Uncommitted]) -> Result<Option<Change>> {
        if files.is_empty() || files.iter().any(|file| file.nested) {
            return Ok(files.is_empty().then(|| head.clone()));
        }
        let on_disk = Files::at(top, Some(&head.tip))?;
        let index = on_disk.copy_of_index(None)?;
        let git = || Ok::<_, Error>(on_disk.git(&index).env("GIT_OBJECT_DIRECTORY", self.scratch()?.path("objects")));
        let update = ["update-index", "--add", "--remove", "--replace", "--info-only", "-z", "--stdin"];
        git()?.args(update).input(&names(files.iter()))?.lines()?;
        let tree = git()?.args(["write-tree", "--missing-ok"]).line()?;
        Ok(tree.map(|tree| Change { base: head.base.clone(), tip: tree }))
    }
}
