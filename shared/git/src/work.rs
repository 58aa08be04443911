//! Follows a piece of work from its branch to the trunk.

use crate::arrival::Arrival;
use crate::{Change, Error, Repo, Result};

/// How far back a branch is searched for the work that it had.
pub(crate) const EARLIER_TIPS: usize = 5;

/// What is known of where the work is.
#[derive(Debug, Clone, Copy, Default)]
pub struct Trail<'a> {
    pub branch: Option<&'a str>,
    /// Its newest commit, if that is not the branch's tip.
    pub tip: Option<&'a str>,
    /// The work as it was last seen.
    pub seen: Option<&'a Change>,
    /// The trunk when the work began. What that had already is other work.
    pub start: Option<&'a str>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Work {
    pub change: Change,
    pub standing: Standing,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Standing {
    NoChanges,
    Unmerged,
    /// No branch has it, and nor has the trunk.
    Lost,
    /// `instead` is what reached the trunk, if that is not just the work: more rode in, or the merge was edited.
    Landed {
        at: String,
        instead: Option<Change>,
    },
    /// It reached the trunk, and all of it was undone.
    Reverted,
}

impl Repo {
    /// The branch's newest commit, here or on a remote to which another clone has pushed.
    pub fn tip_of(&self, branch: &str) -> Result<Option<String>> {
        let mut tip = self.branch(branch).map(|local| &local.tip);
        for (_, fetched) in self.fetched_as(branch) {
            tip = match tip {
                Some(local) if local == fetched || !self.is_ancestor(local, fetched)? => tip,
                // The local branch was there, and has dropped those commits.
                Some(_) if self.was_at(branch, fetched)? => tip,
                _ => Some(fetched),
            };
        }
        Ok(tip.cloned())
    }

    fn was_at(&self, branch: &str, commit: &str) -> Result<bool> {
        let is_local = self.branch(branch).is_some();
        Ok(is_local && self.moves_of(&format!("refs/heads/{branch}"))?.iter().any(|step| step.to == commit))
    }

    /// `None` when there is no trace of it.
    pub fn follow(&self, trail: Trail<'_>) -> Result<Option<Work>> {
        let trail = Trail { seen: trail.seen.filter(|seen| seen.base != seen.tip), ..trail };
        let tip = match (trail.tip, trail.branch) {
            (None, Some(branch)) => self.tip_of(branch)?,
            (tip, _) => tip.map(Into::into),
        };
        let now = tip.map(|tip| self.change_of(&tip)).transpose()?;
        if let Some(now) = &now
            && !self.is_empty(now)?
        {
            return self.locate(now.clone(), trail).map(Some);
        }
        let copied = self.copied_before(trail.seen, now.as_ref())?;
        let trail = Trail { seen: copied.as_ref().or(trail.seen), ..trail };
        let work = self.earlier_work(now.as_ref(), trail)?.map(|work| self.locate(work, trail)).transpose()?;
        let is_other_work = |at: &str| match trail.start.filter(|_| trail.seen.is_none()) {
            Some(start) => self.is_ancestor(at, start),
            None => Ok(false),
        };
        let nothing = now.map(|change| Work { change, standing: Standing::NoChanges });
        Ok(match work {
            Some(Work { standing: Standing::Landed { at, .. }, .. }) if is_other_work(&at)? => nothing,
            // A draft that was thrown away before anyone saw it is not missed.
            Some(Work { standing: Standing::Unmerged | Standing::Reverted, .. })
                if trail.seen.is_none() && nothing.is_some() =>
            {
                nothing
            }
            Some(Work { change, standing: Standing::Unmerged }) => Some(Work { change, standing: Standing::Lost }),
            Some(work) => Some(work),
            None => nothing,
        })
    }

    /// The last work of a branch that is gone, or that has nothing which the trunk lacks.
    fn earlier_work(&self, now: Option<&Change>, trail: Trail<'_>) -> Result<Option<Change>> {
        if trail.seen.is_none() && now.is_some_and(|now| Some(&*now.tip) == trail.start) {
            return Ok(None);
        }
        let local = trail.branch.filter(|&branch| trail.tip.is_none() && self.branch(branch).is_some());
        let moves = local.map(|branch| self.moves_of(&format!("refs/heads/{branch}"))).transpose()?.unwrap_or_default();
        let mut tips: Vec<_> = moves.iter().filter(|step| !step.follows()).map(|step| step.to.clone()).collect();
        tips.truncate(EARLIER_TIPS);
        // With no log to say that it only followed the trunk, a branch is taken to have made its own tip.
        if moves.is_empty() && trail.branch.is_some() && trail.tip.is_none() && trail.start.is_some() {
            tips.extend(now.map(|now| now.tip.clone()));
        }
        if let Some(branch) = trail.branch.filter(|_| now.is_none()) {
            tips.extend(self.merged_at(branch)?);
        }
        for tip in tips {
            // What was seen may be newer, if it was made in another clone.
            if let Some(seen) = trail.seen
                && tip != seen.tip
                && self.is_ancestor(&tip, &seen.tip)?
            {
                break;
            }
            let change = self.change_of(&tip)?;
            if change.base == tip || !self.is_empty(&change)? {
                return Ok(Some(change));
            }
        }
        let Some(seen) = trail.seen else { return Ok(None) };
        let change = self.change_of(&seen.tip)?;
        Ok(Some(if change.base == change.tip { change } else { seen.clone() }))
    }

    /// Where `change` stands. One whose base is its tip is a commit of the trunk.
    fn locate(&self, change: Change, trail: Trail<'_>) -> Result<Work> {
        let seen = trail.seen.filter(|seen| seen.tip == change.tip);
        let (change, at, instead) = if change.base == change.tip {
            let arrival = self.arrival(&change.tip)?;
            let change = seen.cloned().map_or_else(|| self.before_arrival(&change.tip, &arrival, trail), Ok)?;
            let (at, instead) = self.judge(&change, arrival)?;
            (change, at, instead)
        } else {
            match self.copy_on_trunk(&change)? {
                None => return Ok(Work { change, standing: Standing::Unmerged }),
                Some(copy) if !copy.exact => (change, copy.change.tip.clone(), Some(copy.change)),
                Some(copy) => {
                    let (at, instead) = self.judge(&copy.change, self.arrival(&copy.change.tip)?)?;
                    (change, at, instead)
                }
            }
        };
        let standing = match self.is_undone(instead.as_ref().unwrap_or(&change), &at)? {
            true => Standing::Reverted,
            false => Standing::Landed { at, instead },
        };
        Ok(Work { change, standing })
    }

    /// What `tip` had that the trunk lacked, just before it arrived.
    fn before_arrival(&self, tip: &str, arrival: &Arrival, trail: Trail<'_>) -> Result<Change> {
        let mut before: Vec<&str> = match arrival {
            Arrival::Merged(merge) => vec![&merge.base],
            Arrival::Forwarded { from, .. } => from.iter().map(String::as_str).collect(),
        };
        for known in trail.start.into_iter().chain(trail.seen.map(|seen| &*seen.base)) {
            before.extend((known != tip && self.is_ancestor(known, tip)?).then_some(known));
        }
        match Some(before).filter(|before| !before.is_empty()).map(|before| self.change_from(&before, tip)) {
            Some(Ok(change)) if change.base == tip => self.change_by(tip),
            Some(change) => change,
            None => self.change_by(tip),
        }
    }

    /// What `commit` has that the trunk lacks, or lacked until it arrived.
    pub fn change_brought_by(&self, commit: &str) -> Result<Change> {
        match self.change_of(commit)? {
            change if change.base == commit => self.before_arrival(commit, &self.arrival(commit)?, Trail::default()),
            change => Ok(change),
        }
    }

    /// What one commit changed.
    pub fn change_by(&self, commit: &str) -> Result<Change> {
        match self.parents(commit)?.first() {
            Some(parent) => Ok(Change::new(parent, commit)),
            None if self.is_shallow() => Err(Error::Shallow),
            None => Ok(Change::new(commit, commit)),
        }
    }

    /// The commit with which `work` arrived, and what arrived if that was anything else.
    fn judge(&self, work: &Change, arrival: Arrival) -> Result<(String, Option<Change>)> {
        let arrived = match arrival {
            // An octopus merge brings each of its branches side by side.
            Arrival::Merged(merge) if self.is_octopus_of(&merge.tip, work)? => return Ok((merge.tip, None)),
            Arrival::Merged(merge) => merge,
            Arrival::Forwarded { to, .. } if to == work.tip => return Ok((to, None)),
            Arrival::Forwarded { from, to } => {
                let before: Vec<_> = from.iter().chain([&work.base]).map(String::as_str).collect();
                self.change_from(&before, &to)?
            }
        };
        Ok((arrived.tip.clone(), (!self.same(work, &arrived)?).then_some(arrived)))
    }

    fn is_octopus_of(&self, merge: &str, work: &Change) -> Result<bool> {
        let parents = self.parents(merge)?;
        Ok(parents.len() > 2 && parents.contains(&work.tip) && self.holds(merge, work)?)
    }

    fn is_undone(&self, landed: &Change, at: &str) -> Result<bool> {
        if self.is_empty(landed)? {
            return Ok(false);
        }
        for tip in self.trunk()?.commits().into_iter().filter(|&tip| tip != at) {
            let (since, changed) = (self.diff(&Change::new(at, tip))?, self.diff(landed)?);
            let touched = changed.paths.first().is_some_and(|path| since.paths.contains(path));
            if touched && self.is_ancestor(at, tip)? {
                let [unchanged] = self.trees_of([tip])?;
                return Ok(self.replay(&Change::new(&landed.tip, &landed.base), tip)? == Some(unchanged));
            }
        }
        Ok(false)
    }
}
