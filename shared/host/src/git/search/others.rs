//! Tells a task's work from that of other tasks.

use std::rc::Rc;
use std::sync::Arc;

use fairway_git::{Change, Standing, Trail, Work};
use fairway_model::Status;
use fairway_state::Task;

use super::{Found, Search, branch_of, names_task};
use crate::git::repo::{Looked, Trouble};

/// Another task's work on the trunk: whether it had a branch, what it changed, and where it landed.
pub(super) type OthersLanding = (bool, Change, String);

impl Search<'_, '_> {
    pub(super) fn others(&mut self) -> Looked<Rc<Vec<Arc<Task>>>> {
        if self.others.is_none() {
            let mut others = (self.inquiry.others)()?;
            others.retain(|other| other.id() != self.task.id());
            self.others = Some(others.into());
        }
        Ok(self.others.clone().unwrap_or_default())
    }

    pub(super) fn belongs_to_another(&mut self, found: &Found) -> Looked<bool> {
        self.is_anothers_branch(found.branch.as_deref(), *found.standing() == Standing::Unmerged)
    }

    /// A branch that is another's with new work is so without, and that can be told before git is asked.
    pub(super) fn is_anothers_branch(&mut self, branch: Option<&str>, has_new_work: bool) -> Looked<bool> {
        let is_its = |other: &Task, branch: &str| {
            branch_of(other).map_or_else(|| other.started && names_task(branch, other.id()), |its| its == branch)
        };
        let owns = |other: &Arc<Task>| {
            let reused = has_new_work && other.completed_at.is_some() && !other.status.is(Status::CANCELLED);
            !reused && branch.is_some_and(|branch| is_its(other, branch))
        };
        Ok(self.others()?.iter().any(owns))
    }

    /// What came in with the work needs no review here if it is another task's, which answers for it.
    pub(super) fn without_others_work(&mut self, mut found: Found) -> Looked<Found> {
        if let Some(Work { change, standing: Standing::Landed { instead, .. } }) = &mut found.work
            && let Some(arrived) = instead.as_ref()
            && self.is_ours_and_others(arrived, change)?
        {
            *instead = None;
        }
        Ok(found)
    }

    /// A deleted branch cannot show a commit that nobody saw. So what was copied in after the work is taken to be
    /// part of it, up to the first commit of another task's. A forge says itself what it merged.
    pub(super) fn with_riders(&mut self, mut found: Found) -> Looked<Found> {
        let git = &self.repo.git;
        let is_told = self.task.pull_request().is_some_and(|pull| pull.merged_as.is_some());
        if let Some(Work { change, standing: Standing::Landed { at, instead } }) = &mut found.work
            && let Some(branch) = found.branch.as_deref().filter(|_| !is_told)
            && git.tip_of(branch)?.is_none()
        {
            let mut last = None;
            for rider in git.riders(change, at)? {
                if self.is_anothers(&rider)? || self.is_copied_from_another(&rider)? {
                    break;
                }
                last = Some(rider.tip);
            }
            if let Some(last) = last {
                let base = git.base_of_copy(instead.as_ref().unwrap_or(change), at)?;
                (*instead, *at) = (Some(Change::new(&base, &last)), last);
            }
        }
        Ok(found)
    }

    fn is_copied_from_another(&mut self, commit: &Change) -> Looked<bool> {
        for (_, change, _) in self.others_landings()?.iter() {
            if self.repo.git.is_part_of(commit, change)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn others_landings(&mut self) -> Looked<Rc<Vec<OthersLanding>>> {
        if let Some(known) = &self.landings {
            return Ok(known.clone());
        }
        let git = &self.repo.git;
        let landing = |other: &Arc<Task>| {
            let content = other.known_contents().find(|content| content.patch_id.is_some());
            let seen = content.and_then(|content| Some(Change::new(content.base.as_ref()?, &content.commit)));
            let branch = branch_of(other).filter(|&branch| Some(branch) != git.trunk_name());
            if let Some((seen, at)) = seen
                .clone()
                .zip(other.sighting().filter(|_| other.completed_at.is_some()).and_then(|it| it.fact.landed_at()))
            {
                return Some((branch.is_some(), seen, at.to_owned()));
            }
            let start = other.outsets().next().and_then(|outset| outset.fact.commit.as_deref());
            let work = git.follow(Trail { branch, tip: None, seen: seen.as_ref(), start }).ok()??;
            if let Standing::Landed { at, .. } = work.standing {
                Some((branch.is_some(), work.change, at))
            } else {
                None
            }
        };
        let others = self.others()?;
        let landings =
            others.iter().filter(|other| other.started && !other.status.is(Status::CANCELLED)).filter_map(landing);
        Ok(self.landings.insert(Rc::new(landings.collect())).clone())
    }

    /// Whether a commit of the trunk is another task's work.
    pub(super) fn is_anothers(&mut self, commit: &Change) -> Looked<bool> {
        let git = &self.repo.git;
        for (had_branch, change, at) in self.others_landings()?.iter() {
            let is_within =
                || Ok::<_, Trouble>(!git.is_ancestor(&commit.tip, &change.base)? && git.is_ancestor(&commit.tip, at)?);
            if *at == commit.tip || !had_branch && is_within()? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether `arrived` is just `ours` and other tasks' work, stacked on it or beside it.
    fn is_ours_and_others(&mut self, arrived: &Change, ours: &Change) -> Looked<bool> {
        let (git, mut parts) = (&self.repo.git, vec![ours.clone()]);
        for (_, change, at) in self.others_landings()?.iter().filter(|(.., at)| *at == arrived.tip) {
            if git.same(change, arrived)? && (git.is_ancestor(&ours.tip, &change.tip)? || git.holds(at, ours)?) {
                return Ok(true);
            }
            parts.push(change.clone());
        }
        Ok(parts.len() > 1 && git.is_sum_of(arrived, &parts)?)
    }
}
