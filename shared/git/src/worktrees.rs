//! Makes and removes worktrees. The repo itself only registers one; its files are written through a scratch repo.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::files::{Files, uncommitted};
use crate::{Checkout, Error, Repo, Result};

/// What a new worktree has checked out.
#[derive(Debug, Clone, Copy)]
pub enum Head<'a> {
    Branch(&'a str),
    NewBranch { name: &'a str, commit: &'a str },
    Detached(&'a str),
}

/// Newer versions of git take hooks from the config too, which `core.hooksPath` does not stop.
const NO_HOOKS: [&str; 4] =
    ["-c", "hook.reference-transaction.enabled=false", "-c", "hook.post-checkout.enabled=false"];

impl Checkout {
    /// Holds this checkout's `HEAD` and index.
    pub fn own_git_folder(&self) -> &Path {
        &self.private
    }
}

impl Repo {
    /// The linked worktree of this repo at `top`. Its pointer is not trusted to lead anywhere else.
    pub fn linked_worktree(&self, top: &Path) -> Option<Checkout> {
        let mut checkout = Checkout::at(top)?;
        checkout.private = checkout.private.canonicalize().ok()?;
        (checkout.private.parent()? == self.checkout.common.join("worktrees")).then_some(checkout)
    }

    /// It has no files until [`Repo::fill_worktree`].
    pub fn add_worktree(&self, top: &Path, head: Head<'_>) -> Result<Checkout> {
        let (how, revision) = match head {
            Head::Branch(name) => (vec![], name),
            Head::NewBranch { name, commit } => (vec!["--no-track", "-b", name], commit),
            Head::Detached(commit) => (vec!["--detach"], commit),
        };
        // Forced, because a worktree whose folder was deleted still has its branch and its path.
        let add = self.real().args(NO_HOOKS).args(["worktree", "add", "--quiet", "--force", "--no-checkout"]);
        add.args(how).args(["--"]).args([top]).args([revision]).lines()?;
        self.linked_worktree(top).ok_or_else(|| Error::Failed(format!("it made no worktree at {}", top.display())))
    }

    /// Writes the files of a worktree that has none yet. The index comes last, so an attempt that was cut off is redone.
    ///
    /// One that has only lost its index gets a new one, and keeps its files as they are.
    pub fn fill_worktree(&self, checkout: &Checkout) -> Result<()> {
        let (index, draft) = (checkout.private.join("index"), checkout.private.join("index.draft"));
        if index.exists() {
            return Ok(());
        }
        let head = self.head_at(&checkout.top)?.ok_or_else(|| Error::Failed("the worktree has no commit".into()))?;
        fs::remove_file(checkout.private.join("index.draft.lock")).unwrap_or_default();
        let under_way = checkout.private.join("filling");
        if fs::read_dir(&checkout.top)?.flatten().all(|entry| entry.file_name() == ".git") {
            fs::write(&under_way, "")?;
        }
        let (files, writes) = (Files::at(&checkout.top, Some(&head))?, under_way.exists().then_some("-u"));
        files
            .git(&draft)
            .args(["-c", "checkout.workers=0", "read-tree", "--reset"])
            .args(writes)
            .args(["HEAD"])
            .lines()?;
        fs::remove_file(under_way).unwrap_or_default();
        Ok(fs::rename(draft, index)?)
    }

    /// Removes a worktree whose every file and commit is kept elsewhere, or ignored. Says whether it did.
    ///
    /// The ignored files are moved to `shelf`, if there is one, unless they are caches.
    pub fn remove_worktree_if_saved(&self, checkout: &Checkout, shelf: Option<&Path>) -> Result<bool> {
        let Some(head) = self.head_at(&checkout.top)? else { return Ok(false) };
        let files = Files::at(&checkout.top, Some(&head))?;
        let is_empty = |path: &str| checkout.top.join(path).symlink_metadata().is_ok_and(|file| file.len() == 0);
        let others = files.git(&files.index()).args(["ls-files", "-z", "--others", "--exclude-standard"]).pieces(0)?;
        // Sandboxes leave empty files behind, and only this listing shows a repo within the worktree.
        let has_new_files = others.into_iter().flatten().any(|path| !is_empty(&path));
        let has_edits = uncommitted(&checkout.top, Some(&head))?.iter().any(|file| !file.untracked);
        let is_kept = ["modules", "locked"].iter().any(|name| checkout.private.join(name).exists());
        if has_new_files || has_edits || is_kept || !self.is_on_a_branch(&head)? {
            return Ok(false);
        }
        shelf.map(|shelf| shelve_ignored(&files, &checkout.top, shelf)).transpose()?;
        fs::remove_dir_all(&checkout.top)?;
        fs::remove_dir_all(&checkout.private)?;
        Ok(true)
    }

    /// Where the trunk is pushed to, as the repo's config spells it.
    pub fn trunk_remote(&self) -> Option<String> {
        let fetched = self.trunk().ok()?.refs.iter().find_map(|name| name.strip_prefix("refs/remotes/"))?;
        self.real().args(["remote", "get-url", "--push", "--", fetched.split_once('/')?.0]).line().ok()?
    }

    /// The user's own list of what git ignores in every repo, if a setting names one.
    pub fn excludes_file(&self) -> Option<PathBuf> {
        self.real().args(["config", "--global", "--type=path", "core.excludesFile"]).line().ok()?.map(Into::into)
    }
}

/// Whether a tool makes this folder again by itself.
fn is_cache(folder: &Path) -> bool {
    ["node_modules", "__pycache__"].iter().any(|name| folder.ends_with(name))
        || ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|mark| folder.join(mark).exists())
}

fn shelve_ignored(files: &Files, top: &Path, shelf: &Path) -> Result<()> {
    let (list, mut ignored) =
        (["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"], vec![]);
    files.git(&files.index()).args(list).stream(0, |path| ignored.push(PathBuf::from(OsStr::from_bytes(&path))))?;
    while let Some(path) = ignored.pop() {
        let (from, to) = (top.join(&path), shelf.join(&path));
        // Git lists both a folder that holds only ignored files, and those files.
        let Ok(about) = from.symlink_metadata() else { continue };
        if about.is_dir() {
            for entry in (!is_cache(&from)).then(|| fs::read_dir(&from)).transpose()?.into_iter().flatten() {
                ignored.push(path.join(entry?.file_name()));
            }
        } else if about.len() > 0 {
            fs::create_dir_all(to.parent().unwrap_or(shelf))?;
            fs::rename(from, to)?;
        }
    }
    Ok(())
}
