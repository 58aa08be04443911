//! How unmerged work can get to the trunk, and what is in its way.

use fairway_git::{Branch, Change, Standing, Trunk, Work};
use fairway_model::Status;
use fairway_model::git::{Approach, Doubt, PATHS_KEPT, Sighting, Stopped};
use fairway_state::Task;

use super::repo::{Looked, Trouble};
use super::search::Found;
use super::{Inquiry, ProjectRepo, Purpose};

impl ProjectRepo {
    /// The remote's trunk, by name and commit, if authors push to it.
    fn pushed_to<'t>(&self, trunk: &'t Trunk) -> Option<&'t (String, String)> {
        trunk.fetched.as_ref().filter(|_| self.project.config.fairway.push_to_trunk)
    }

    /// Where work has to arrive. If authors push, the local trunk is only one more branch.
    pub(super) fn goals<'t>(&self, trunk: &'t Trunk) -> &'t [(String, String)] {
        self.pushed_to(trunk).map_or(&trunk.tips, std::slice::from_ref)
    }

    pub(super) fn has_arrived(&self, commit: &str) -> Looked<bool> {
        for (_, goal) in self.goals(self.git.trunk()?) {
            if self.git.is_ancestor(commit, goal)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The remote's trunk, if authors push to it and the local one has commits that it lacks.
    fn lagging_remote(&self) -> Looked<Option<&str>> {
        let trunk = self.git.trunk()?;
        Ok(self.pushed_to(trunk).map(|(_, tip)| tip.as_str()).filter(|&tip| trunk.commits() != [tip]))
    }

    /// Work that has to be pushed has not landed by reaching the local trunk.
    pub(super) fn as_the_remote_has_it(&self, task: &Task, work: Option<Work>) -> Looked<Option<Work>> {
        let Some(Work { mut change, mut standing }) = work else { return Ok(None) };
        if self.project.config.fairway.push_to_trunk && self.git.trunk()?.fetched.is_none() {
            return Err(Trouble::Doubt(Doubt::NoUpstream));
        }
        if let Some(remote) = self.lagging_remote()? {
            if let Standing::Landed { at, .. } = &standing
                && !self.git.is_ancestor(at, remote)?
            {
                standing = match self.git.is_ancestor(&change.tip, remote)? {
                    true => Standing::Landed { at: change.tip.clone(), instead: None },
                    false => Standing::Unmerged,
                };
            }
            if standing == Standing::Unmerged && !self.git.is_ancestor(&change.base, remote)? {
                change = self.with_unpushed_parts(task, change, remote)?;
            }
        }
        Ok(Some(Work { change, standing }))
    }

    /// Earlier parts of the work that reached only the local trunk are still the task's own, and must not be left behind.
    fn with_unpushed_parts(&self, task: &Task, mut change: Change, remote: &str) -> Looked<Change> {
        for content in task.known_contents().filter(|content| content.patch_id.is_some()) {
            if let Some(part) = self.change_in(content)?.filter(|part| part.base != change.base)
                && self.git.is_ancestor(&part.base, &change.base)?
                && self.has_all_of(&change.base, &part)?
                && !self.has_all_of(remote, &part)?
            {
                change = self.git.change_from(&[&part.base, remote], &change.tip)?;
            }
        }
        Ok(change)
    }

    /// Work that seems to have landed, and has since taken back some of what the trunk got.
    pub(super) fn remainder_of(&self, found: &Found) -> Looked<Option<Work>> {
        let Some(Work { change, standing: Standing::Landed { at, .. } }) = &found.work else { return Ok(None) };
        let newest = found.branch.as_deref().map(|branch| self.git.tip_of(branch)).transpose()?.flatten();
        let mut tip = &change.tip;
        // A branch that has taken everything back was followed from an earlier commit.
        if let Some(newest) = newest.as_ref().filter(|&newest| newest != tip) {
            let now = self.git.change_of(newest)?;
            if now.base != now.tip && self.git.is_empty(&now)? {
                tip = newest;
            }
        }
        let standing = if newest.is_some() { Standing::Unmerged } else { Standing::Lost };
        let remainder = found.branch.is_some().then(|| self.git.remainder(tip, at)).transpose()?.flatten();
        Ok(remainder.map(|change| Work { change, standing }))
    }

    /// Only a rebase of just those commits carries a remainder to the trunk.
    pub(super) fn plan_replay(&self, remainder: &Change, seen: &mut Sighting) -> Looked<()> {
        let onto = self.goals(self.git.trunk()?).last().map(|(name, _)| name.clone());
        (seen.rebase_from, seen.approach) = (Some(remainder.base.clone()), onto.map(|onto| Approach::Rebase { onto }));
        Ok(())
    }

    pub(super) fn checkout_with(&self, branch: &str) -> Option<String> {
        Some(self.git.branch(branch)?.worktree.as_ref()?.to_str()?.into())
    }

    pub(super) fn compare_with(
        &self,
        targets: &[(String, String)],
        change: &Change,
        seen: &mut Sighting,
    ) -> Looked<()> {
        for (name, commit) in targets {
            if *commit != change.base && !self.git.is_ancestor(commit, &change.tip)? {
                seen.behind_main = true;
                if seen.conflicts_with.is_none() && self.git.conflict(commit, &change.tip)? {
                    seen.conflicts_with = Some(name.clone());
                }
            }
        }
        Ok(())
    }

    pub(super) fn plan_approach(&self, found: &Found, change: &Change, seen: &mut Sighting) -> Looked<()> {
        let (config, trunk) = (&self.project.config, self.git.trunk()?);
        seen.rebase_from = seen.stack.as_ref().map(|stack| stack.commit.clone());
        let rebase = |onto: &String| Approach::Rebase { onto: onto.clone() };
        if let Some(((name, _), (remote, branch))) = self.pushed_to(trunk).zip(trunk.upstream()) {
            // A push publishes every commit under the work too.
            let carries_more = self.lagging_remote()?.is_some() && !self.has_arrived(&change.base)?;
            seen.rebase_from = seen.rebase_from.take().or(carries_more.then(|| change.base.clone()));
            let is_mixed = found.paths.as_ref().map(|own| self.git.diff(change).map(|all| all.paths.len() > own.len()));
            let has_branch =
                found.branch.as_deref().is_some_and(|name| self.git.tip_of(name).is_ok_and(|it| it.is_some()));
            seen.approach = Some(match carries_more || seen.behind_main || is_mixed.transpose()? == Some(true) {
                false => Approach::Push { remote: remote.into(), branch: branch.into() },
                true if has_branch || found.worktree.is_some() => rebase(name),
                true => Approach::Separate,
            });
        // Only a fast-forward gives the trunk the very files that were checked.
        } else if config.starts().next().is_some() || !config.checks.is_empty() {
            // Where the trunk and its upstream have diverged, only the local one is to move.
            seen.approach = Some(match trunk.tips.last().filter(|_| seen.behind_main) {
                Some((name, tip)) if trunk.tips.len() == 1 || !self.git.is_ancestor(tip, &change.tip)? => rebase(name),
                _ => Approach::FastForward,
            });
        }
        Ok(())
    }

    /// Asked only when the merge is the next move, and only about the files that it changes.
    pub(super) fn paths_in_the_way(
        &self,
        inquiry: &Inquiry<'_>,
        change: &Change,
        seen: &Sighting,
    ) -> Looked<Vec<String>> {
        let task = inquiry.task;
        let is_asked = match inquiry.purpose {
            Purpose::Judging => {
                task.status.is(Status::REVIEW)
                    && task.rounds.values().all(|it| it.clock().is_none() || it.approval().is_some())
            }
            Purpose::Watching => task.sighting().is_some_and(|last| !last.paths_in_the_way.is_empty()),
            Purpose::Routing => false,
        };
        let merges_here = matches!(seen.approach, None | Some(Approach::FastForward))
            && seen.conflicts_with.is_none()
            && self.project.config.forge.is_none();
        let trunk = self.git.branch(seen.trunk_name()).filter(|_| is_asked && merges_here);
        let Some(Branch { tip, worktree: Some(top), .. }) = trunk else { return Ok(Vec::new()) };
        Ok(self.git.in_the_way_of(change, top, tip)?.into_iter().map(|file| file.path).take(PATHS_KEPT).collect())
    }

    /// A branch can be committed to or rebased only in the checkout that has it.
    pub(super) fn note_worktree(&self, seen: &mut Sighting) {
        let Some(branch) = seen.branch.as_deref().filter(|_| seen.landed_at().is_none()) else { return };
        if let Some((stopped, top)) = self.git.stopped_on(branch) {
            seen.worktree = top.to_str().map(Into::into);
            seen.stopped = Some(match stopped {
                fairway_git::Stopped::Rebase => Stopped::Rebase,
                fairway_git::Stopped::Merge => Stopped::Merge,
                fairway_git::Stopped::CherryPick => Stopped::CherryPick,
                fairway_git::Stopped::Revert => Stopped::Revert,
            });
        } else if seen.behind_main || seen.rebase_from.is_some() || !seen.uncommitted_paths.is_empty() {
            seen.worktree = self.checkout_with(branch);
        }
    }
}
