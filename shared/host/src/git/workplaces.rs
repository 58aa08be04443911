//! The worktrees in which started agents work.

use std::path::{Path, PathBuf};

use fairway_git::{Checkout, Error, Head, Result};
use fairway_model::TaskId;

use super::ProjectRepo;

#[derive(Debug, Clone)]
pub struct Workplace {
    pub top: PathBuf,
    /// The project's folder within it.
    pub folder: PathBuf,
    /// The worktree's own part of the repo's git folder. With none, the project has no git.
    pub git_folder: Option<PathBuf>,
}

/// Where the trunk is pushed to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Remote {
    /// A bare repo on this machine.
    Folder(PathBuf),
    Host {
        name: String,
        /// It is reached over HTTP, and not SSH.
        is_web: bool,
    },
}

/// Of `https://user@host:443/path` or `user@host:path`.
fn host_of(url: &str) -> Option<&str> {
    let authority = url.split_once("://").or_else(|| Some(("", url.split_once(':')?.0)))?.1.split('/').next()?;
    authority.rsplit('@').next()?.split(':').next().filter(|host| !host.is_empty())
}

impl ProjectRepo {
    /// The task's own worktree, as it was left. A new one is made at `top`, on `branch` if the task's work is on that
    /// already, and else on a fresh branch from the trunk.
    pub fn workplace_of_author(&self, top: &Path, task: &TaskId, branch: Option<&str>) -> Result<Workplace> {
        if top.exists() {
            let workplace = self.workplace_at(top)?;
            // The agent before may have been killed inside git, whose lock would stop every commit.
            workplace.git_folder.iter().for_each(|own| drop(std::fs::remove_file(own.join("index.lock"))));
            return Ok(workplace);
        }
        let trunk = self.git.trunk()?;
        let branch = branch.filter(|&name| name != trunk.name);
        let (fresh, tip) = (self.unused_branch(task), branch.map(|name| self.git.tip_of(name)).transpose()?.flatten());
        let head = match branch.zip(tip.as_deref()).map(|(name, tip)| (name, tip, self.git.branch(name))) {
            Some((name, tip, local)) => match local.map(|local| local.worktree.as_deref()) {
                Some(Some(theirs)) if self.git.linked_worktree(theirs).is_some() => return self.workplace_at(theirs),
                Some(Some(_)) => {
                    return Err(Error::Failed("the task's branch is checked out in the main checkout".into()));
                }
                // What it had is on the trunk, as when a task is reopened.
                _ if self.git.is_ancestor(tip, trunk.commits()[0])? => {
                    Head::NewBranch { name: &fresh, commit: trunk.commits()[0] }
                }
                Some(None) => Head::Branch(name),
                None => Head::NewBranch { name, commit: tip },
            },
            None => Head::NewBranch { name: &fresh, commit: trunk.commits()[0] },
        };
        self.fill(self.git.add_worktree(top, head)?)
    }

    /// A worktree on no branch, at `commit` or else at the trunk.
    pub fn workplace_to_read(&self, top: &Path, commit: Option<&str>) -> Result<Workplace> {
        let commit = commit.map_or_else(|| Ok::<_, Error>(self.git.trunk()?.commits()[0]), Ok)?;
        self.fill(self.git.add_worktree(top, Head::Detached(commit))?)
    }

    fn workplace_at(&self, top: &Path) -> Result<Workplace> {
        let foreign = || Error::Failed(format!("{} is not a worktree of this repo; move it away", top.display()));
        self.fill(self.git.linked_worktree(top).ok_or_else(foreign)?)
    }

    fn fill(&self, checkout: Checkout) -> Result<Workplace> {
        self.git.fill_worktree(&checkout)?;
        // A sandbox opens the folder that its agent runs in, and the work can have a link in that folder's place.
        let is_real = |folder: &PathBuf| folder.is_dir() && folder.canonicalize().is_ok_and(|real| real == *folder);
        let within = self.folder().map(|folder| checkout.top.join(folder)).filter(is_real);
        let (folder, git_folder) = (within.unwrap_or(checkout.top.clone()), Some(checkout.own_git_folder().into()));
        Ok(Workplace { top: checkout.top, folder, git_folder })
    }

    fn unused_branch(&self, task: &TaskId) -> String {
        // Git refuses a name with two dots in a row, or one that ends in a dot or `.lock`.
        let id = task.as_str();
        let id = if id.contains("..") || id.ends_with('.') || id.ends_with(".lock") {
            id.replace('.', "-")
        } else {
            id.into()
        };
        let first = format!("fairway{}{id}", if self.git.branch("fairway").is_some() { '-' } else { '/' });
        let mut names = [first.clone()].into_iter().chain((2..).map(|number| format!("{first}-{number}")));
        names.find(|name| !matches!(self.git.tip_of(name), Ok(Some(_)))).expect("the names never run out")
    }

    /// Says whether it did. One that holds anything which is kept nowhere else stays, but for the ignored files
    /// that go to `shelf`.
    pub fn clear_workplace(&self, top: &Path, shelf: Option<&Path>) -> Result<bool> {
        self.git.linked_worktree(top).map_or(Ok(false), |checkout| self.git.remove_worktree_if_saved(&checkout, shelf))
    }

    /// Holds the objects and refs of every worktree.
    pub fn git_folder(&self) -> &Path {
        &self.git.checkout.common
    }

    /// The checkout in which work is merged by hand.
    pub fn trunk_checkout(&self) -> Option<PathBuf> {
        self.git.branch(self.git.trunk_name()?)?.worktree.clone()
    }

    pub fn remote(&self) -> Option<Remote> {
        let url = self.git.trunk_remote()?;
        let local = self.git.checkout.top.join(url.strip_prefix("file://").unwrap_or(&url)).canonicalize().ok();
        match local {
            Some(folder) => {
                ["objects", "refs"].iter().all(|name| folder.join(name).is_dir()).then_some(Remote::Folder(folder))
            }
            None => host_of(&url).map(|host| Remote::Host { name: host.into(), is_web: url.starts_with("http") }),
        }
    }

    pub fn excludes_file(&self) -> Option<PathBuf> {
        self.git.excludes_file()
    }
}

#[cfg(test)]
mod tests {
    use super::host_of;

    #[test]
    fn a_remotes_host_is_read_without_its_login() {
        let urls =
            ["https://ada:secret@example.com:8443/a.git", "git@example.com:a/b.git", "ssh://example.com/a", "../a.git"];
        assert_eq!(urls.map(host_of), [Some("example.com"), Some("example.com"), Some("example.com"), None]);
    }
}
