//! What git says about a task. Commands record it as a sighting, so that no projection has to run git.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::project::in_main_checkout;
use crate::tasks::Task;
use crate::{Error, Project, Result, text};

/// How many commits of the main branch are searched for a patch that was rebased or squashed as it was merged.
const MERGED_COMMITS: usize = 20;
/// Keeps a command line short.
const PATHS_SEARCHED: usize = 200;
const UNCOMMITTED_SHOWN: usize = 100;

/// What is reviewed: a commit, and a fingerprint of its changes that survives a rebase or a squash.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Content {
    pub commit: String,
    pub patch_id: Option<String>,
}

impl Content {
    pub fn same_as(&self, other: &Self) -> bool {
        self.commit == other.commit || self.patch_id.is_some() && self.patch_id == other.patch_id
    }

    /// Outside git a commit is taken as typed. It reaches prompts and commands, so it must look like a name.
    pub fn typed(commit: &str) -> Result<Self> {
        let well_formed = commit.parse::<crate::TaskId>().is_ok();
        let malformed = || Error::usage(format!("\"{}\" is not a commit id", text::excerpt(commit, 60)));
        well_formed.then(|| Self { commit: commit.trim().into(), patch_id: None }).ok_or_else(malformed)
    }

    pub fn short(&self) -> &str {
        let is_hash = self.commit.len() >= 40 && self.commit.bytes().all(|byte| byte.is_ascii_hexdigit());
        if is_hash { &self.commit[..12] } else { &self.commit }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Sighting {
    pub branch: Option<String>,
    pub content: Option<Content>,
    pub changed_paths: Vec<String>,
    pub uncommitted_paths: Vec<String>,
    /// For a commit on the main branch: the approved commits whose changes it holds.
    pub contains: Vec<String>,
    /// The main branch has commits that this one lacks.
    pub behind_main: bool,
    /// The branch that it merges into, if git cannot merge the two by itself.
    pub conflicts_with: Option<String>,
}

impl Sighting {
    /// What a reviewer of this commit would not be looking at.
    pub(crate) fn caveats(&self) -> Vec<String> {
        let paths = Some(&self.uncommitted_paths).filter(|paths| !paths.is_empty());
        let uncommitted = paths.map(|paths| {
            format!(
                "the review does not cover uncommitted files: {}; commit them, and route again",
                text::abridged(paths, 5)
            )
        });
        let conflict = self
            .conflicts_with
            .as_ref()
            .map(|base| format!("it conflicts with {base}, and resolving that will need a new review"));
        uncommitted.into_iter().chain(conflict).collect()
    }
}

/// `--commit`, `--branch` and `--base`.
#[derive(Debug, Clone, Default)]
pub struct Revision {
    pub commit: Option<String>,
    pub branch: Option<String>,
    pub base: Option<String>,
}

struct Branch {
    tip: String,
    worktree: Option<PathBuf>,
}

pub struct Repo {
    folder: PathBuf,
    branches: BTreeMap<String, Branch>,
    current: Option<String>,
    main: String,
}

fn top_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|top| top.join(".git").is_file() || top.join(".git/HEAD").exists())
}

/// `None` when git answers "no" with exit code 1.
fn git(folder: &Path, arguments: &[&str]) -> std::io::Result<Option<Vec<u8>>> {
    let mut command = Command::new("git");
    command.args(["--no-optional-locks", "-c", "core.fsmonitor=false"]).args(arguments);
    let output = command.current_dir(folder).stdin(Stdio::null()).output()?;
    match output.status.code() {
        Some(0) => Ok(Some(output.stdout)),
        Some(1) => Ok(None),
        _ => Err(std::io::Error::other(String::from_utf8_lossy(&output.stderr).trim().to_owned())),
    }
}

fn failed(error: std::io::Error) -> Error {
    Error::refused(format!("git failed: {error}"))
}

fn records(output: &[u8]) -> impl Iterator<Item = String> {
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
                branches.insert(name.to_owned(), Branch { tip: tip.into(), worktree });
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

    fn run(&self, arguments: &[&str]) -> Result<Option<Vec<u8>>> {
        git(&self.folder, arguments).map_err(failed)
    }

    fn line(&self, arguments: &[&str]) -> Result<Option<String>> {
        Ok(self.run(arguments)?.map(|output| String::from_utf8_lossy(&output).trim().to_owned()))
    }

    fn resolve(&self, revision: &str) -> Result<Option<String>> {
        match self.branches.get(revision) {
            Some(branch) => Ok(Some(branch.tip.clone())),
            None => {
                self.line(&["rev-parse", "--quiet", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])
            }
        }
    }

    fn must_resolve(&self, revision: &str) -> Result<String> {
        let missing = || Error::not_found(format!("git knows no commit or branch \"{}\"", text::excerpt(revision, 80)));
        self.resolve(revision)?.ok_or_else(missing)
    }

    /// Unlike git's own patch id this minds whitespace, and one line of context lets every clean rebase keep it.
    fn patch_id(&self, from: &str, to: &str) -> Result<Option<String>> {
        let diff = [
            "diff-tree",
            "-r",
            "-p",
            "-U1",
            "--full-index",
            "--no-renames",
            "--no-ext-diff",
            "--no-textconv",
            from,
            to,
        ];
        let patch = self.run(&diff)?.unwrap_or_default();
        let (mut digest, mut blobs) = (Sha256::new(), &b""[..]);
        for line in patch.split_inclusive(|&byte| byte == b'\n') {
            match line {
                _ if line.starts_with(b"index ") => blobs = line,
                _ if line.starts_with(b"@@") => digest.update(b"@@\n"),
                _ if line.starts_with(b"Binary files ") => digest.update(blobs),
                _ => digest.update(line),
            }
        }
        Ok((!patch.is_empty()).then(|| hex::encode(&digest.finalize()[..20])))
    }

    /// Whether `commit`, which is on the main branch, holds the changes of `approved`.
    fn holds(&self, commit: &str, approved: &Content, task: &Task) -> Result<bool> {
        for candidate in task.known_contents().filter(|seen| seen.same_as(approved)) {
            if self.resolve(&candidate.commit)?.is_some()
                && self.run(&["merge-base", "--is-ancestor", &candidate.commit, commit])?.is_some()
            {
                return Ok(true);
            }
        }
        if approved.patch_id.is_none() {
            return Ok(false);
        }
        let count = format!("--max-count={MERGED_COMMITS}");
        for base in self.line(&["rev-list", "--first-parent", "--skip=1", &count, commit])?.unwrap_or_default().lines()
        {
            if self.patch_id(base, commit)? == approved.patch_id {
                return Ok(true);
            }
        }
        self.holds_further_back(commit, approved, task)
    }

    /// Other work was merged since, so the patch is looked for among the commits that touch its files.
    fn holds_further_back(&self, commit: &str, approved: &Content, task: &Task) -> Result<bool> {
        let paths = task.changed_paths().iter().take(PATHS_SEARCHED).map(|path| format!(":(top,literal){path}"));
        let (paths, count): (Vec<_>, _) = (paths.collect(), format!("--max-count={MERGED_COMMITS}"));
        let mut search = vec!["rev-list", "--first-parent", &count, commit, "--"];
        search.extend(paths.iter().map(String::as_str));
        // A squash leaves one commit, and a rebase as many as the branch had.
        let rebased = match self.resolve(&approved.commit)? {
            Some(tip) => self.line(&["rev-list", "--count", "--no-merges", &format!("{commit}..{tip}")])?,
            None => None,
        };
        for end in self.line(&search)?.unwrap_or_default().lines() {
            for length in ["1"].into_iter().chain(rebased.as_deref().filter(|&length| length != "1")) {
                if let Some(start) = self.resolve(&format!("{end}~{length}"))?
                    && self.patch_id(&start, end)? == approved.patch_id
                {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// A git that cannot say, being older than 2.38 or unable to write objects, reports no conflict.
    fn conflicts(&self, main: &str, commit: &str) -> bool {
        matches!(self.run(&["merge-tree", "--write-tree", main, commit]), Ok(None))
    }

    fn examine(&self, commit: String, base: Option<&str>, task: &Task) -> Result<Sighting> {
        let main = match base {
            Some(base) => Some(self.must_resolve(base)?),
            None => self.resolve(&self.main)?,
        };
        let fork = match &main {
            Some(main) => self.line(&["merge-base", main, &commit])?,
            None => None,
        };
        let known = task.known_contents().find(|seen| seen.commit == commit).and_then(|seen| seen.patch_id.clone());
        let mut sighting = Sighting::default();
        let patch_id = match fork {
            Some(fork) if fork == commit => {
                for approved in task.approved_contents() {
                    if approved.commit != commit && self.holds(&commit, approved, task)? {
                        sighting.contains.push(approved.commit.clone());
                    }
                }
                known
            }
            Some(fork) => {
                let names = self.run(&["diff-tree", "-r", "-z", "--name-only", "--no-renames", &fork, &commit])?;
                sighting.changed_paths = records(&names.unwrap_or_default()).collect();
                sighting.behind_main = Some(&fork) != main.as_ref();
                let conflicts = sighting.behind_main && main.is_some_and(|main| self.conflicts(&main, &commit));
                sighting.conflicts_with = conflicts.then(|| base.unwrap_or(&self.main).into());
                self.patch_id(&fork, &commit)?
            }
            None => None,
        };
        Ok(Sighting { content: Some(Content { commit, patch_id }), ..sighting })
    }

    fn uncommitted(&self, worktree: &Path, project: &Project, task: &Task) -> Result<Vec<String>> {
        let status = ["status", "--porcelain=v1", "-z", "--no-renames", "--untracked-files=all"];
        let output = git(worktree, &status).map_err(failed)?.unwrap_or_default();
        let artifacts = task.evidence().filter_map(|evidence| evidence.fact.artifact_path.as_ref());
        let excused: Vec<_> = (project.config.fairway.local_artifact_paths.iter().chain(artifacts))
            .map(|path| worktree.join(path.trim_start_matches("./")))
            .filter(|path| path != worktree)
            .collect();
        let database = project.database.file().and_then(Path::to_str);
        let paths = records(&output).filter_map(|entry| {
            let (state, path) = entry.split_at_checked(3)?;
            let whole = worktree.join(path);
            // A nested worktree or repo is listed as a folder, and is not this task's work.
            let excused =
                state == "?? " && (path.ends_with('/') || excused.iter().any(|folder| whole.starts_with(folder)));
            let ours = path.split('/').any(|step| step == ".fairway")
                || database.zip(whole.to_str()).is_some_and(|(database, whole)| whole.starts_with(database));
            (!excused && !ours).then(|| path.to_owned())
        });
        Ok(paths.take(UNCOMMITTED_SHOWN).collect())
    }
}

/// The content of a commit that a caller names.
pub fn content_of(project: &Project, task: &Task, commit: &str) -> Result<Content> {
    match Repo::open(project)? {
        Some(repo) => Ok(repo.examine(repo.must_resolve(commit)?, None, task)?.content.expect("a commit was examined")),
        None => Content::typed(commit),
    }
}

/// Looks at the task's branch and commit. With `author_is_here`, the caller's branch becomes the task's.
pub fn look(project: &Project, task: &Task, revision: &Revision, author_is_here: bool) -> Result<Sighting> {
    let last_routed = || Sighting { content: task.routed_content().cloned(), ..Sighting::default() };
    let Some(repo) = Repo::open(project)? else {
        let typed = revision.commit.as_deref().map(Content::typed).transpose()?;
        let branch = revision.branch.clone().or_else(|| task.branch.clone());
        return Ok(Sighting { branch, content: typed.or(last_routed().content), ..Sighting::default() });
    };
    if let Some(branch) = &revision.branch {
        repo.must_resolve(branch)?;
    }
    let here = repo.working_branch().filter(|_| author_is_here);
    let branch = revision.branch.clone().or(here).or_else(|| task.branch.clone());
    let commit = match (&revision.commit, &branch) {
        (Some(commit), _) => Some(repo.must_resolve(commit)?),
        (None, Some(branch)) => repo.resolve(branch)?,
        (None, None) => repo.resolve("HEAD")?,
    };
    let sighting = match commit {
        Some(commit) => repo.examine(commit, revision.base.as_deref(), task)?,
        None => last_routed(),
    };
    let worktree = match &branch {
        Some(branch) => repo.branches.get(branch).and_then(|branch| branch.worktree.as_deref()),
        None => Some(repo.folder.as_path()),
    };
    let uncommitted_paths =
        worktree.map(|folder| repo.uncommitted(folder, project, task)).transpose()?.unwrap_or_default();
    Ok(Sighting { branch, uncommitted_paths, ..sighting })
}

/// The commit that the caller's worktree is at.
pub fn head_commit(project: &Project) -> Result<Option<String>> {
    Repo::open(project)?.map_or(Ok(None), |repo| repo.resolve("HEAD"))
}
