//! Finds work that is not on the task's branch.

use std::sync::Arc;

use fairway_git::{Change, Standing, Work, Worktree};
use fairway_model::git::{Doubt, short};
use fairway_state::Task;

use super::{Found, Search, landed, names_task};
use crate::git::Purpose;
use crate::git::repo::{Looked, Trouble, is_ours};

const BRANCHES_NAMED: usize = 5;

impl Search<'_, '_> {
    /// Work that was seen, or that the author has here, and that none of the task's branches has.
    pub(super) fn off_its_branch(&mut self, branch: Option<&str>) -> Looked<Option<Found>> {
        let (git, seen) = (&self.repo.git, self.seen.clone());
        let detached = self.inquiry.author_is_here && git.current_branch().is_none() && git.checkout.has_files();
        if let Some(head) = detached.then(|| git.resolve("HEAD")).transpose()?.flatten()
            && let Some(found) = self.follow(None, Some(&head), None)?.filter(Found::is_somewhere)
        {
            return Ok(Some(Found { worktree: Some(git.checkout.top.clone()), ..found }));
        }
        let Some((seen, found)) = seen.as_ref().zip(self.follow(None, None, seen.as_ref())?) else { return Ok(None) };
        if let Some(work) = found.work.as_ref().filter(|_| branch.is_none() && found.landed_at().is_some()) {
            return Ok(self.on_the_trunk(Some(work))?.or(Some(found)));
        }
        if *found.standing() == Standing::Lost {
            let worktrees = git.worktrees()?.into_iter().map(|it| (it.branch, it.head, Some(it.top)));
            let branches = git.branches().map(|(name, branch)| (Some(name.to_owned()), branch.tip.clone(), None));
            for (branch, head, worktree) in worktrees.chain(branches) {
                if git.is_ancestor(&seen.tip, &head)? || git.same(seen, &git.change_of(&head)?)? {
                    let carrier = self.follow(None, Some(&head), Some(seen))?.unwrap_or_default();
                    let carrier = Found { branch, worktree, ..carrier };
                    if !self.belongs_to_another(&carrier)? {
                        return Ok(Some(carrier));
                    }
                }
            }
        }
        Ok(Some(Found { branch: branch.map(Into::into), ..found }))
    }

    /// A branch that is named after the task. With `any`, other new work that is nobody's leaves it in doubt.
    pub(super) fn on_another_branch(
        &mut self,
        tried: &[&str],
        any: bool,
        idle: &mut Vec<Found>,
    ) -> Looked<Option<Found>> {
        let began = self.task.outsets().next().filter(|_| any).map(|outset| outset.created_at.millis() / 1000);
        let mut unowned = Vec::new();
        for (name, branch) in self.repo.git.branches().filter(|(name, _)| !tried.contains(name)) {
            let is_named = names_task(name, self.task.id());
            let is_recent = match began.filter(|_| !is_named && unowned.len() < BRANCHES_NAMED) {
                Some(began) => self.repo.git.committed_at(branch)? >= began,
                None => false,
            };
            if (is_named || is_recent)
                && !self.is_anothers_branch(Some(name), true)?
                && let Some(found) = self.follow(Some(name), None, None)?.filter(|it| is_named || it.is_somewhere())
                && !self.belongs_to_another(&found)?
            {
                match (is_named, found.is_somewhere()) {
                    (true, true) => return Ok(Some(found)),
                    (true, false) => idle.push(found),
                    (false, _) => unowned.push(name.to_owned()),
                }
            }
        }
        if let Some(began) = began.filter(|_| unowned.is_empty() && idle.is_empty()) {
            unowned.extend(self.busy_worktree(began)?);
        }
        if unowned.is_empty() { Ok(None) } else { Err(Trouble::Doubt(Doubt::OtherBranches { branches: unowned })) }
    }

    /// A worktree that was added since the task began and is nobody's, with work that is on no branch yet.
    fn busy_worktree(&mut self, began: i64) -> Looked<Option<String>> {
        let git = &self.repo.git;
        for Worktree { top, head, branch, .. } in git.worktrees()?.into_iter().filter(|it| it.added_at >= began) {
            let found = Found { branch, worktree: Some(top), ..Found::default() };
            if found.branch.is_some() && self.belongs_to_another(&found)? {
                continue;
            }
            let is_busy = match &found.branch {
                Some(branch) => {
                    Some(&**branch) != git.trunk_name() && !self.repo.uncommitted(self.task, &found)?.is_empty()
                }
                None => !git.is_on_a_branch(&head)?,
            };
            let has_it = |other: &Arc<Task>| {
                other.known_contents().any(|known| known.commit == head && known.patch_id.is_some())
            };
            if is_busy && !self.others()?.iter().any(has_it) {
                return Ok(Some(found.branch.unwrap_or_else(|| format!("the detached commit {}", short(&head)))));
            }
        }
        Ok(None)
    }

    /// The commits that were made straight on the trunk since the task began, or since `earlier` work of its landed.
    pub(super) fn on_the_trunk(&mut self, earlier: Option<&Work>) -> Looked<Option<Found>> {
        let git = &self.repo.git;
        let since = match earlier.map(|work| &work.standing) {
            Some(Standing::Landed { at, .. }) => Some(at.as_str()),
            _ => self.start,
        };
        let known = if earlier.is_some() { self.task.changed_paths() } else { &[] };
        // Once work has been routed, a later commit to other files is more likely someone else's.
        let is_settled =
            earlier.is_some() && self.inquiry.purpose != Purpose::Routing && self.task.routed_content().is_some();
        let (mut own, mut paths) = (Vec::new(), known.to_vec());
        let has_begun = since.is_some() || self.task.outsets().next().is_some();
        for commit in has_begun.then(|| git.made_on_trunk(since)).transpose()?.unwrap_or_default() {
            let changed = git.diff(&commit)?;
            let may_be_ours = |path: &String| if is_settled { known.contains(path) } else { !is_ours(path) };
            if changed.paths.iter().any(may_be_ours) && !self.is_anothers(&commit)? {
                paths.extend(changed.paths.iter().cloned());
                own.push(commit);
            }
        }
        paths.sort();
        paths.dedup();
        let base = earlier.map(|work| &work.change).or(own.first()).map(|first| &first.base);
        Ok(match (base.zip(own.last()), earlier) {
            (Some((base, last)), _) => Some(landed(Change::new(base, &last.tip))),
            (None, earlier) => earlier.map(|work| Some(work.clone())),
        }
        .map(|work| Found { work, paths: Some(paths).filter(|paths| !paths.is_empty()), ..Found::default() }))
    }
}
