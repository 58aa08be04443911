//! Looks at a task's work, and says what it saw.

use std::collections::BTreeSet;

use fairway_git::{Branch, Change, Work};
use fairway_model::Result;
use fairway_model::config::Config;
use fairway_model::git::{Content, PATHS_KEPT, Revision, Sighting, Standing};
use fairway_state::Task;

use super::repo::{Looked, Opened, Trouble};
use super::search::{Found, Search, branch_of};
use super::{Inquiry, ProjectRepo, Purpose};

#[derive(Debug, Clone, Default)]
pub struct Seen {
    pub sighting: Sighting,
    /// What a reviewer is asked to approve. With `--base`, that is less than the branch.
    pub content: Option<Content>,
    /// The commit that the caller named.
    pub named: Option<String>,
}

impl Seen {
    /// The commit that was named, else the one at which the work landed, else its own.
    pub fn commit(&self) -> Option<String> {
        let own = || Some(self.sighting.content.as_ref()?.commit.as_str());
        self.named.as_deref().or(self.sighting.landed_at()).or_else(own).map(Into::into)
    }

    fn of(sighting: Sighting) -> Self {
        Self { content: sighting.content.clone(), sighting, named: None }
    }
}

impl Inquiry<'_> {
    pub fn look(mut self, opened: &Opened) -> Result<Seen> {
        let was_in_git =
            self.task.outsets().next().is_some() || self.task.known_contents().any(|it| it.patch_id.is_some());
        match opened {
            Some(Ok(repo)) => repo.look(self),
            Some(Err(error)) if was_in_git || *error != fairway_git::Error::NotInstalled => {
                self.in_doubt(error.clone().into())
            }
            None if was_in_git => self.in_doubt(fairway_git::Error::Failed("this is not a git repo".into()).into()),
            Some(Err(_)) | None => self.without_git(),
        }
    }

    fn without_git(&mut self) -> Result<Seen> {
        let typed = self.revision.commit.as_deref().map(Content::typed).transpose()?;
        let branch = self.revision.branch.clone().or_else(|| self.task.branch.clone());
        Ok(Seen::of(Sighting { branch, content: typed.or(self.task.routed_content().cloned()), ..Sighting::default() }))
    }

    /// What was last seen still stands, and a landing needs no second proof.
    fn in_doubt(&mut self, trouble: Trouble) -> Result<Seen> {
        let doubt = match trouble {
            Trouble::Doubt(doubt) => doubt,
            Trouble::Error(error) => return Err(error),
        };
        let last = self.task.sighting().map(|last| last.fact.clone()).unwrap_or_default();
        let standing =
            if last.landed_at().is_some() { last.standing.clone() } else { Some(Standing::Unknown { doubt }) };
        let branch = self.revision.branch.clone().or(self.task.branch.clone()).or(last.branch.clone());
        let last = Sighting { stopped: None, paths_in_the_way: Vec::new(), ..last };
        Ok(Seen::of(Sighting { branch, standing, uncommitted_paths: Vec::new(), conflicts_with: None, ..last }))
    }
}

impl ProjectRepo {
    pub fn look(&self, mut inquiry: Inquiry<'_>) -> Result<Seen> {
        let Revision { commit, branch, base } = inquiry.revision;
        let resolved = |revision: &Option<String>| revision.as_deref().map(|it| self.must_resolve(it)).transpose();
        let (commit, _, base) = (resolved(commit)?, resolved(branch)?, resolved(base)?);
        let mut examine = || {
            let displaced =
                self.displaced_trunk(inquiry.task)?.and_then(|it| Self::with_trunk(&self.project, Some(it)));
            displaced.transpose()?.as_ref().unwrap_or(self).examine(&mut inquiry, commit.as_deref(), base.as_deref())
        };
        let seen = examine().or_else(|trouble| inquiry.in_doubt(trouble))?;
        Ok(Seen { named: commit, ..seen })
    }

    fn examine(&self, inquiry: &mut Inquiry<'_>, commit: Option<&str>, base: Option<&str>) -> Looked<Seen> {
        let task = inquiry.task;
        if !self.git.has_commits() {
            let uncommitted_paths = self.uncommitted(task, &Found::default())?;
            return Ok(Seen::of(Sighting { uncommitted_paths, ..inquiry.without_git()?.sighting }));
        }
        self.begin_survey(inquiry);
        let (mut found, trunk) = (Search::new(self, inquiry)?.find(commit)?, self.git.trunk()?);
        found.work = self.with_unfetched_merge(task, self.as_the_remote_has_it(task, found.work)?)?;
        let remainder = self.remainder_of(&found)?;
        let is_remainder = remainder.is_some();
        found.work = remainder.or(found.work);
        let mut seen = Sighting {
            branch: found.branch.clone(),
            trunk: Some(trunk.name.clone()),
            folder: self.folder(),
            forge_commit: self.forge_commit(task),
            ..Sighting::default()
        };
        let Some(Work { change: own, standing }) = &found.work else {
            // Nothing changed, so it stays at the commit that it was routed at, however the trunk moves.
            let earlier =
                task.routed_content().into_iter().chain(task.known_contents()).find(|it| it.patch_id.is_none());
            seen.content = Some(earlier.cloned().unwrap_or_else(|| Content::bare(trunk.commits()[0].into())));
            (seen.standing, seen.trunk_rules) = (Some(Standing::NoChanges), self.trunk_rules(None)?);
            seen.uncommitted_paths = self.uncommitted_for(inquiry, &found, &seen)?;
            self.note_worktree(&mut seen);
            return Ok(Seen::of(seen));
        };
        let (change, standing) = match standing {
            fairway_git::Standing::Landed { at, instead } => {
                (instead.as_ref().unwrap_or(own), Standing::Landed { at: at.clone() })
            }
            fairway_git::Standing::Lost => (own, Standing::Lost),
            fairway_git::Standing::Reverted => (own, Standing::Reverted),
            fairway_git::Standing::Unmerged | fairway_git::Standing::NoChanges => {
                (own, Standing::Unmerged { checkout: self.checkout_with(&trunk.name) })
            }
        };
        // A merge that kept none of the work did not land it.
        let (change, standing) =
            if self.git.is_empty(change)? { (own, Standing::Reverted) } else { (change, standing) };
        let (content, names) = self.name(task, change, &trunk.name)?;
        (seen.content, seen.contains, seen.standing) = (Some(content), names, Some(standing));
        seen.trunk_rules = self.trunk_rules(seen.landed_at().map(|_| change))?;
        if let Some(at) = seen.landed_at() {
            self.confirm_trunk(found.branch.as_deref(), at)?;
            seen.landed_among_other_work =
                at != change.tip && self.has(at) && !self.git.is_empty(&Change::new(&change.tip, at))?;
        }
        if seen.landed_at().is_some_and(|at| self.has(at)) {
            seen.superseded_paths = self.superseded_on_trunk(task, &seen)?;
        }
        let diff = self.git.diff(change)?;
        seen.early_parts = self.early_parts(inquiry, change, &seen)?;
        let paths = found.paths.as_ref().unwrap_or(&diff.paths);
        let early = seen.early_parts.iter().flat_map(|part| &part.paths).filter(|path| !paths.contains(path));
        let early: BTreeSet<_> = early.collect();
        seen.changed_paths = self.enough_of(&Vec::from_iter(paths.iter().chain(early).cloned()), &seen);
        let mut reviewed = seen.content.clone();
        if matches!(seen.standing, Some(Standing::Unmerged { .. })) {
            let named = inquiry.revision.base.clone().zip(base.map(String::from));
            match named.map_or_else(|| self.base_to_keep(inquiry, change), |named| Ok(Some(named)))? {
                Some(base) => reviewed = self.look_above(inquiry, base, change, &mut seen)?.or(reviewed),
                None => {
                    self.compare_with(self.goals(trunk), change, &mut seen)?;
                    seen.stack = self.stack_under(inquiry, change)?;
                    match is_remainder {
                        true => self.plan_replay(change, &mut seen)?,
                        false => self.plan_approach(&found, change, &mut seen)?,
                    }
                    seen.paths_in_the_way = self.paths_in_the_way(inquiry, change, &seen)?;
                }
            }
        }
        // Last, so that the survey has had the longest to run.
        seen.uncommitted_paths = self.uncommitted_for(inquiry, &found, &seen)?;
        self.note_worktree(&mut seen);
        let own_name = seen.content.as_ref().and_then(|content| content.patch_id.clone());
        seen.contains.retain(|name| Some(name) != own_name.as_ref());
        Ok(Seen { sighting: seen, content: reviewed, named: None })
    }

    /// Of the worktree that most likely has the work.
    fn begin_survey(&self, inquiry: &Inquiry<'_>) {
        let name = inquiry.revision.branch.as_deref().or_else(|| branch_of(inquiry.task));
        let branch = name.filter(|_| inquiry.purpose != Purpose::Watching).and_then(|name| self.git.branch(name));
        if let Some(Branch { tip, worktree: Some(top), .. }) = branch {
            self.surveys.begin(top, tip);
        }
    }

    /// As many paths as a fact may hold, and enough to judge every rule as all of them would.
    pub(super) fn enough_of(&self, paths: &[String], seen: &Sighting) -> Vec<String> {
        let (first, rest) = paths.split_at(paths.len().min(PATHS_KEPT));
        let trunks = seen.trunk_rules.as_deref().and_then(Config::of_gate_sections);
        let patterns = self.project.config.path_patterns().chain(trunks.iter().flat_map(Config::path_patterns));
        let matching =
            patterns.filter_map(|it| rest.iter().position(|path| it.matches_in(seen.folder.as_deref(), path)));
        let places: BTreeSet<_> = matching.collect();
        first.iter().chain(places.into_iter().map(|place| &rest[place])).cloned().collect()
    }

    fn uncommitted_for(&self, inquiry: &Inquiry<'_>, found: &Found, seen: &Sighting) -> Looked<Vec<String>> {
        if inquiry.purpose != Purpose::Watching {
            return self.uncommitted(inquiry.task, found);
        }
        let last = inquiry.task.sighting().filter(|last| last.content == seen.content);
        Ok(last.map(|last| last.uncommitted_paths.clone()).unwrap_or_default())
    }

    /// In the task's worktree. A task that was started on the trunk, and has no branch, works in the trunk's.
    pub(super) fn uncommitted(&self, task: &Task, found: &Found) -> Looked<Vec<String>> {
        let of_branch = |branch: &str| self.git.branch(branch)?.worktree.clone();
        let here = || Some(self.here().to_owned()).filter(|_| self.git.checkout.has_files());
        let top = found.worktree.clone().or_else(|| match (&found.branch, self.working_branch()) {
            (Some(branch), _) => of_branch(branch),
            (None, Some(_)) => of_branch(self.git.trunk_name()?),
            (None, None) => here(),
        });
        let Some(top) = top.filter(|_| task.started || found.branch.is_some()) else { return Ok(Vec::new()) };
        let files = self.unsaved(task, &top, self.git.head_at(&top)?.as_deref(), None)?;
        Ok(files.into_iter().map(|file| file.path).take(PATHS_KEPT).collect())
    }
}
