//! The files in a checkout: those that are not committed, and those that a check runs on.

use std::path::{Path, PathBuf};

use fairway_git::{Branch, Change, Uncommitted};
use fairway_model::config::PathPattern;
use fairway_model::git::{Content, RanOn, Sighting};
use fairway_state::Task;

use super::ProjectRepo;
use super::repo::{Looked, is_ours};

impl ProjectRepo {
    /// What is uncommitted at `top`, and could be the task's work. `artifact` is one that is not on record yet.
    pub(super) fn unsaved(
        &self,
        task: &Task,
        top: &Path,
        head: Option<&str>,
        artifact: Option<&str>,
    ) -> Looked<Vec<Uncommitted>> {
        let recorded = task.evidence().filter_map(|evidence| evidence.fact.artifact_path.as_deref());
        let artifacts = recorded
            .chain(artifact)
            .map(|path| Path::new(path).strip_prefix(top).ok().and_then(Path::to_str).unwrap_or(path));
        let mut excused: Vec<PathPattern> = artifacts.filter_map(|path| path.parse().ok()).collect();
        excused.extend(self.project.config.fairway.local_artifact_paths.iter().cloned());
        excused.retain(|pattern| !pattern.is_everything());
        let (folder, database) = (self.folder(), self.project.database_file.as_deref().and_then(Path::to_str));
        let lay_there =
            |path: &String| task.outsets().next().is_some_and(|outset| outset.untracked_paths.contains(path));
        let mut files = self.surveys.of(top, head)?;
        files.retain(|Uncommitted { path, untracked, .. }| {
            let in_database = database.is_some_and(|database| top.join(path).to_string_lossy().starts_with(database));
            let is_excused = || lay_there(path) || excused.iter().any(|it| it.matches_in(folder.as_deref(), path));
            !(is_ours(path) || in_database || *untracked && is_excused())
        });
        Ok(files)
    }

    /// The top of the caller's checkout.
    pub fn here(&self) -> &Path {
        &self.git.checkout.top
    }

    pub fn holds_the_caller(&self) -> bool {
        self.project.cwd.canonicalize().is_ok_and(|cwd| cwd.starts_with(self.here()))
    }

    /// The top of the checkout that has the task's work: its branch's, the trunk's once it is there, or else the caller's.
    pub fn worktree_of(&self, seen: &Sighting) -> PathBuf {
        let checked_out = |name: Option<&str>| self.git.branch(name?).filter(|branch| branch.worktree.is_some());
        let (own, trunks) = (checked_out(seen.branch.as_deref()), checked_out(seen.trunk.as_deref()));
        let has_it = |branch: &&Branch| {
            !seen.landed_among_other_work && seen.content.as_ref().is_some_and(|content| content.commit == branch.tip)
                || self.landing_in(seen, &branch.tip).is_some()
        };
        let branch =
            if seen.landed_at().is_some() { own.filter(has_it).or(trunks.filter(has_it)).or(own) } else { own };
        branch.and_then(|branch| branch.worktree.clone()).unwrap_or_else(|| self.here().into())
    }

    /// The commit at which the work landed, if `head` has it.
    pub fn landing_in<'s>(&self, seen: &'s Sighting, head: &str) -> Option<&'s str> {
        seen.landed_at().filter(|at| self.git.is_ancestor(at, head) == Ok(true))
    }

    /// The project's folder in the checkout at `top`.
    pub fn project_in(&self, top: &Path) -> PathBuf {
        self.folder().map_or_else(|| top.into(), |folder| top.join(folder))
    }

    /// What a command that runs at `top` now would run on, and those files as a commit or a tree. `None` before the
    /// first commit.
    pub fn files_at(
        &self,
        top: &Path,
        task: &Task,
        seen: &Sighting,
        artifact: Option<&str>,
    ) -> Option<(RanOn, Option<String>)> {
        let content = self.git.has_commits().then(|| self.content_at(top, task, seen, artifact))?;
        Some(
            content
                .ok()
                .flatten()
                .map_or((RanOn::Unknown, None), |(content, state)| (RanOn::Files(content), Some(state))),
        )
    }

    fn content_at(
        &self,
        top: &Path,
        task: &Task,
        seen: &Sighting,
        artifact: Option<&str>,
    ) -> Looked<Option<(Content, String)>> {
        let Some(head) = self.git.head_at(top)? else { return Ok(None) };
        let files = self.unsaved(task, top, Some(&head), artifact)?;
        let mut committed = self.git.change_of(&head)?;
        if let Some((at, content)) = seen.landed_at().zip(seen.content.as_ref()) {
            if files.is_empty() && self.git.is_empty(&committed)? && self.git.is_ancestor(at, &head)? {
                return Ok(Some((content.clone(), head)));
            }
            // The trunk has these commits now, so what they changed is counted from before they arrived.
            if let Some(base) = content.base.as_ref().filter(|_| content.commit == head) {
                committed.base.clone_from(base);
            } else if committed.base == head && !self.git.is_ancestor(at, &head)? {
                committed = self.git.change_brought_by(&head)?;
            }
        }
        // The local trunk has it, and it has yet to be pushed.
        if let Some(content) = seen.content.as_ref().filter(|it| it.commit == head && committed.base == head) {
            committed.base = content.base.clone().unwrap_or(committed.base);
        }
        let Some(change) = self.git.change_with(top, &committed, &files)? else { return Ok(None) };
        let is_seen = |content: &&Content| content.commit == change.tip && content.base.as_ref() == Some(&change.base);
        if let Some(content) = seen.content.as_ref().filter(is_seen) {
            return Ok(Some((content.clone(), change.tip)));
        }
        let patch_id = self.git.diff(&change)?.fingerprint.clone();
        Ok(Some((Content { commit: change.tip.clone(), patch_id, base: Some(change.base) }, change.tip)))
    }

    /// Whether a file that was there in `before` has been edited or removed. New files are what a run leaves.
    ///
    /// `now` is the repo after the run. Only `self` can read `before`, if that is a tree of uncommitted files.
    pub fn was_disturbed(&self, now: &Self, top: &Path, task: &Task, before: &str, artifact: Option<&str>) -> bool {
        let after = || {
            let head = now.head_at(top)?;
            let files = now.unsaved(task, top, Some(&head), artifact).ok()?;
            Some(self.git.change_with(top, &Change::new(&head, &head), &files).ok()??.tip)
        };
        after().is_none_or(|after| self.git.alters_files(&Change::new(before, &after)) != Ok(false))
    }
}
