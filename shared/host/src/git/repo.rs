//! Finds the project's repo, and runs git in it.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use fairway_model::{Error, Result, text};
use fairway_store::{Project, in_main_checkout};

/// A commit, and the worktree that has it checked out.
#[derive(Clone, Default)]
pub(super) struct Place {
    pub commit: Option<String>,
    pub worktree: Option<PathBuf>,
}

pub struct Repo {
    pub(super) folder: PathBuf,
    pub(super) branches: BTreeMap<String, Place>,
    pub(super) current: Option<String>,
    pub(super) main: String,
}

fn top_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|top| top.join(".git").is_file() || top.join(".git/HEAD").exists())
}

/// `None` when git answers "no" with exit code 1.
pub(super) fn git(folder: &Path, arguments: &[&str]) -> std::io::Result<Option<Vec<u8>>> {
    let mut command = Command::new("git");
    command.args(["--no-optional-locks", "-c", "core.fsmonitor=false"]).args(arguments);
    let output = command.current_dir(folder).stdin(Stdio::null()).output()?;
    match output.status.code() {
        Some(0) => Ok(Some(output.stdout)),
        Some(1) => Ok(None),
        _ => Err(std::io::Error::other(String::from_utf8_lossy(&output.stderr).trim().to_owned())),
    }
}

pub(super) fn failed(error: std::io::Error) -> Error {
    Error::refused(format!("git failed: {error}"))
}

pub(super) fn records(output: &[u8]) -> impl Iterator<Item = String> {
    output
        .split(|&byte| byte == 0)
        .filter(|record| !record.is_empty())
        .map(|record| String::from_utf8_lossy(record).into())
}

impl Repo {
    /// The caller's worktree of the project's repo. `None` outside git, or where git is not installed.
    pub fn open(project: &Project) -> Result<Option<Self>> {
        let checkout = |folder: &Path| top_of(&in_main_checkout(folder))?.canonicalize().ok();
        let foreign = checkout(&project.root).is_some_and(|ours| Some(ours) != checkout(&project.cwd));
        let Some(folder) = top_of(if foreign { &project.root } else { &project.cwd }) else { return Ok(None) };
        let format = "--format=%(HEAD)%00%(refname:lstrip=2)%00%(objectname)%00%(worktreepath)";
        let listing = match git(folder, &["for-each-ref", format, "refs/heads"]) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            listing => listing.map_err(failed)?.unwrap_or_default(),
        };
        let (mut branches, mut current) = (BTreeMap::new(), None);
        for line in String::from_utf8_lossy(&listing).lines() {
            if let [head, name, tip, worktree] = line.split('\0').collect::<Vec<_>>()[..] {
                current = (head == "*").then(|| name.to_owned()).or(current);
                // A branch that is checked out nowhere has an empty path, which would be taken for the current folder.
                let worktree =
                    Some(PathBuf::from(worktree)).filter(|path| path.is_absolute() && path.join(".git").exists());
                branches.insert(name.to_owned(), Place { commit: Some(tip.into()), worktree });
            }
        }
        let usual = if !branches.contains_key("main") && branches.contains_key("master") { "master" } else { "main" };
        let main = project.config.fairway.main_branch.clone().unwrap_or_else(|| usual.into());
        Ok(Some(Self { folder: folder.into(), branches, current, main }))
    }

    /// The branch that the caller is on, unless it is the main one.
    pub fn working_branch(&self) -> Option<String> {
        self.current.clone().filter(|branch| *branch != self.main)
    }

    pub fn run(&self, arguments: &[&str]) -> Result<Option<Vec<u8>>> {
        git(&self.folder, arguments).map_err(failed)
    }

    pub fn line(&self, arguments: &[&str]) -> Result<Option<String>> {
        Ok(self.run(arguments)?.map(|output| String::from_utf8_lossy(&output).trim().to_owned()))
    }

    pub fn resolve(&self, revision: &str) -> Result<Option<String>> {
        match self.branches.get(revision) {
            Some(branch) => Ok(branch.commit.clone()),
            None => {
                self.line(&["rev-parse", "--quiet", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])
            }
        }
    }

    /// A commit that was made on another host may be unknown here.
    pub(super) fn is_ancestor(&self, earlier: &str, later: &str) -> Result<bool> {
        let known = self.resolve(earlier)?.is_some() && self.resolve(later)?.is_some();
        Ok(known && self.run(&["merge-base", "--is-ancestor", earlier, later])?.is_some())
    }

    pub(super) fn must_resolve(&self, revision: &str) -> Result<String> {
        let missing = || Error::not_found(format!("git knows no commit or branch \"{}\"", text::excerpt(revision, 80)));
        self.resolve(revision)?.ok_or_else(missing)
    }
}
