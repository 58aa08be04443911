//! Finds a task's work, and looks at it.

use std::path::Path;

use fairway_model::Result;
use fairway_model::git::{Content, Revision, Sighting};
use fairway_state::Task;
use fairway_store::Project;

use super::Repo;
use super::repo::{Place, failed, git, records};

const UNCOMMITTED_SHOWN: usize = 100;

impl Repo {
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

    /// Where a task's work is. With no commit, all that is known of it is what was routed.
    fn place_of(&self, task: &Task, branch: Option<&str>) -> Result<Place> {
        let on_main = self.current.as_ref() == Some(&self.main);
        let callers = || Ok(Place { commit: self.resolve("HEAD")?, worktree: Some(self.folder.clone()) });
        match branch {
            Some(branch) => match (self.branches.get(branch), self.resolve(branch)?) {
                (Some(place), _) => Ok(place.clone()),
                (None, None) => Ok(self.unmerged_work(task, Some(branch))?.unwrap_or_default()),
                (None, commit) => Ok(Place { commit, worktree: None }),
            },
            // The tip of the main branch is not the work of an author whose HEAD is detached.
            None if on_main => self.unmerged_work(task, None)?.map_or_else(callers, Ok),
            None => callers(),
        }
    }

    /// For work that was routed, is not merged and has no local branch: what has carried it on.
    fn unmerged_work(&self, task: &Task, branch: Option<&str>) -> Result<Option<Place>> {
        let routed = task.routed_content().filter(|routed| routed.patch_id.is_some());
        let Some((routed, main)) = routed.zip(self.resolve(&self.main)?) else { return Ok(None) };
        if self.holds(&main, routed, task)? {
            return Ok(None);
        }
        if let Some(branch) = branch {
            // The author may be on another host, and have pushed more.
            let fetched =
                self.line(&["for-each-ref", "--format=%(objectname)", &format!("refs/remotes/*/{branch}")])?;
            for tip in fetched.unwrap_or_default().lines().filter(|&tip| tip != routed.commit) {
                if self.is_ancestor(&routed.commit, tip)? {
                    return Ok(Some(Place { commit: Some(tip.into()), worktree: None }));
                }
            }
        }
        for entry in self.line(&["worktree", "list", "--porcelain"])?.unwrap_or_default().split("\n\n") {
            let field = |name| entry.lines().find_map(|line| line.strip_prefix(name));
            if let Some((folder, head)) = field("worktree ").map(Path::new).zip(field("HEAD "))
                && folder.join(".git").exists()
                && self.is_ancestor(&routed.commit, head)?
            {
                return Ok(Some(Place { commit: Some(head.into()), worktree: Some(folder.into()) }));
            }
        }
        Ok(Some(Place::default()))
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
    let place = repo.place_of(task, branch.as_deref())?;
    let commit = revision.commit.as_deref().map(|commit| repo.must_resolve(commit)).transpose()?.or(place.commit);
    let sighting = match commit {
        Some(commit) => repo.examine(commit, revision.base.as_deref(), task)?,
        None => last_routed(),
    };

    let uncommitted_paths =
        place.worktree.map(|folder| repo.uncommitted(&folder, project, task)).transpose()?.unwrap_or_default();
    Ok(Sighting { branch, uncommitted_paths, ..sighting })
}

/// The commit that the caller's worktree is at.
pub fn head_commit(project: &Project) -> Result<Option<String>> {
    Repo::open(project)?.map_or(Ok(None), |repo| repo.resolve("HEAD"))
}
