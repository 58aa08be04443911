//! Finds which work is a task's.

mod elsewhere;
mod others;

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use fairway_git::{Change, Standing, Trail, Work};
use fairway_model::git::Doubt;
use fairway_model::{TaskId, facts_of};
use fairway_state::Task;

use self::others::OthersLanding;
use super::repo::{Looked, Trouble};
use super::{Inquiry, ProjectRepo, Purpose};

#[derive(Clone, Default)]
pub(super) struct Found {
    pub branch: Option<String>,
    /// With none, the task has no changes.
    pub work: Option<Work>,
    /// For work that is on no branch.
    pub worktree: Option<PathBuf>,
    /// What it changes, if its commits on the trunk have others' between them.
    pub paths: Option<Vec<String>>,
}

impl Found {
    fn standing(&self) -> &Standing {
        self.work.as_ref().map_or(&Standing::NoChanges, |work| &work.standing)
    }

    fn landed_at(&self) -> Option<&str> {
        if let Standing::Landed { at, .. } = self.standing() { Some(at) } else { None }
    }

    fn is_somewhere(&self) -> bool {
        !matches!(self.standing(), Standing::NoChanges | Standing::Lost)
    }
}

pub(super) struct Search<'a, 'i> {
    repo: &'a ProjectRepo,
    inquiry: &'a mut Inquiry<'i>,
    task: &'i Task,
    /// The work as it was last seen with changes.
    seen: Option<Change>,
    start: Option<&'i str>,
    others: Option<Rc<Vec<Arc<Task>>>>,
    landings: Option<Rc<Vec<OthersLanding>>>,
}

fn landed(change: Change) -> Option<Work> {
    Some(Work { standing: Standing::Landed { at: change.tip.clone(), instead: None }, change })
}

/// `fix/t-1-login` names T-1, and `t-12` and `t-1.2` do not.
fn names_task(branch: &str, id: &TaskId) -> bool {
    let (branch, id) = (branch.to_lowercase(), id.as_str().to_lowercase());
    branch.match_indices(&id).any(|(at, _)| {
        let (before, after) = (&branch[..at], &branch[at + id.len()..]);
        let numbered = after.strip_prefix(['.', '-']).is_some_and(|rest| rest.starts_with(|c: char| c.is_numeric()));
        !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric) && !numbered
    })
}

pub(super) fn branch_of(task: &Task) -> Option<&str> {
    task.branch.as_deref().or_else(|| task.sighting()?.fact.branch.as_deref())
}

impl<'a, 'i> Search<'a, 'i> {
    pub fn new(repo: &'a ProjectRepo, inquiry: &'a mut Inquiry<'i>) -> Looked<Self> {
        let task = inquiry.task;
        let last = task.known_contents().chain(task.routed_content()).find(|content| content.patch_id.is_some());
        let absent = |commit: &str| Trouble::Doubt(Doubt::NotFetched { commit: commit.into() });
        let has_tip = |branch| repo.git.tip_of(branch).is_ok_and(|tip| tip.is_some());
        let seen = match last.map(|last| repo.change_in(last)).transpose()?.flatten() {
            None if last.is_some() && !branch_of(task).is_some_and(has_tip) => {
                return Err(absent(&last.expect("checked").commit));
            }
            seen => seen,
        };
        let start = task.outsets().next().and_then(|outset| outset.fact.commit.as_deref());
        Ok(Self { repo, inquiry, task, seen, start, others: None, landings: None })
    }

    fn follow(&self, branch: Option<&str>, tip: Option<&str>, seen: Option<&Change>) -> Looked<Option<Found>> {
        let work = self.repo.git.follow(Trail { branch, tip, seen, start: self.start })?;
        let changes = |work: Work| Some(work).filter(|work| work.standing != Standing::NoChanges);
        Ok(work.map(|work| Found { branch: branch.map(Into::into), work: changes(work), ..Found::default() }))
    }

    /// The task's work, or with `commit` the commit that the caller named.
    pub fn find(&mut self, commit: Option<&str>) -> Looked<Found> {
        let usual = self.find_unaided().and_then(|found| self.without_others_work(found));
        let usual = usual.and_then(|found| self.with_riders(found));
        let usual =
            usual.and_then(|found| Ok(if self.was_given_up(&found)? { Found { work: None, ..found } } else { found }));
        let Some(commit) = commit else { return usual };
        let (git, routing) = (&self.repo.git, self.inquiry.purpose == Purpose::Routing);
        let (usual, in_doubt) = match usual {
            Err(Trouble::Doubt(_)) => {
                (Found { branch: branch_of(self.task).map(Into::into), ..Found::default() }, true)
            }
            usual => (usual?, false),
        };
        // Naming a commit must not hide what else reached the trunk.
        if !routing && usual.landed_at().is_some() {
            return Ok(usual);
        }
        let known = self.task.known_contents().find(|known| known.commit == commit && known.patch_id.is_some());
        let known = known.map(|known| self.repo.change_in(known)).transpose()?.flatten();
        let named = self.follow(None, Some(commit), known.as_ref())?.and_then(|found| found.work);
        let after_start = !self.start.map_or(Ok(false), |start| git.is_ancestor(commit, start))?;
        let holds_the_work = usual.landed_at().map_or(Ok(false), |at| git.is_ancestor(at, commit))?;
        let work = match named {
            Some(work) => Some(work),
            None if (routing || in_doubt) && after_start && !holds_the_work => landed(git.change_by(commit)?),
            None => return Ok(usual),
        };
        self.without_others_work(Found { work, paths: None, ..usual })
    }

    fn find_unaided(&mut self) -> Looked<Found> {
        let (repo, task, seen) = (self.repo, self.task, self.seen.clone());
        let trunk = repo.git.trunk()?.name.as_str();
        let (named, routing) = (self.inquiry.revision.branch.clone(), self.inquiry.purpose == Purpose::Routing);
        let own = [task.branch.as_deref(), task.sighting().and_then(|last| last.fact.branch.as_deref())];
        let here = repo.working_branch().filter(|&here| self.inquiry.author_is_here && !own.contains(&Some(here)));
        let order = [named.as_deref(), here.filter(|_| routing), own[0], own[1], here];

        let (mut tried, mut lost, mut idle) = (vec![trunk], None, Vec::new());
        for branch in order.into_iter().flatten() {
            if tried.contains(&branch) {
                continue;
            }
            tried.push(branch);
            let is_guess = Some(branch) == here && Some(branch) != named.as_deref();
            let Some(found) = self.on_branch(branch, seen.as_ref().filter(|_| !is_guess))? else { continue };
            match found.standing() {
                _ if is_guess && self.belongs_to_another(&found)? => {}
                Standing::NoChanges => idle.push(found),
                Standing::Lost => lost = lost.or(Some(found)),
                _ => return Ok(found),
            }
        }
        let branch = named.as_deref().or(own[0]).or(own[1]).filter(|&branch| branch != trunk).map(String::from);
        if let Some(found) = self.off_its_branch(branch.as_deref())? {
            if found.is_somewhere() {
                return Ok(found);
            }
            lost = lost.or(Some(found));
        }
        let said_to_have_none = named.as_deref().or(own[0]) == Some(trunk);
        let routed_as_empty = !routing && task.routed_content().is_some_and(|routed| routed.patch_id.is_none());
        let may_be_anywhere = branch.is_none() && lost.is_none() && !routed_as_empty;
        if !said_to_have_none && let Some(found) = self.on_another_branch(&tried, may_be_anywhere, &mut idle)? {
            return Ok(found);
        }
        let was_on_trunk = task.sighting().is_some_and(|last| last.landed_at().is_some());
        if (may_be_anywhere || branch.is_none() && was_on_trunk)
            && let Some(found) = self.on_the_trunk(None)?
        {
            return Ok(found);
        }
        if let Some(lost) = lost {
            return Ok(lost);
        }
        if idle.is_empty() && branch.is_some() && task.routed_content().is_none() {
            return Err(Trouble::Doubt(Doubt::BranchGone));
        }
        // Of several branches with no commits yet, the one with uncommitted files is where the work is.
        let has_files = |found: &&Found| idle.len() > 1 && repo.uncommitted(task, found).is_ok_and(|it| !it.is_empty());
        let chosen = idle.iter().find(has_files).or(idle.first()).cloned();
        Ok(chosen.unwrap_or(Found { branch: named.or(branch), ..Found::default() }))
    }

    fn on_branch(&mut self, branch: &str, seen: Option<&Change>) -> Looked<Option<Found>> {
        let git = &self.repo.git;
        let tip = if git.tip_of(branch)?.is_none() { git.resolve(branch)? } else { None };
        let Some(found) = self.follow(Some(branch), tip.as_deref(), seen)? else { return Ok(None) };
        let Some(work) = &found.work else { return Ok(Some(found)) };
        let shares_it = |other: &&Arc<Task>| branch_of(other) == Some(branch);
        // It was claimed on a branch that has another task's commits, and has added none.
        let began_here =
            self.task.outsets().next().is_some_and(|outset| outset.head.as_ref() == Some(&work.change.tip));
        let routed_there = |other: &Arc<Task>| other.routed_content().is_some_and(|it| it.commit == work.change.tip);
        if began_here
            && self.inquiry.purpose != Purpose::Routing
            && seen.is_none()
            && self.others()?.iter().filter(shares_it).any(routed_there)
        {
            return Ok(Some(Found { work: None, ..found }));
        }
        // The branch has gone on to the next task.
        if let Some(seen) = seen.filter(|seen| seen.tip != work.change.tip)
            && !self.was_rewritten(branch, seen)?
            && let Some(earlier) = self.follow(None, None, Some(seen))?.filter(|earlier| earlier.landed_at().is_some())
            && self.others()?.iter().filter(shares_it).any(|other| other.claimed_at > self.task.claimed_at)
        {
            return Ok(Some(Found { work: earlier.work, ..found }));
        }
        Ok(Some(found))
    }

    /// Whether work is missing from its branch on purpose: it was reverted there, or dropped after a reviewer refused it.
    fn was_given_up(&self, found: &Found) -> Looked<bool> {
        let (Some(Work { change, standing: Standing::Lost }), Some(branch)) = (&found.work, &found.branch) else {
            return Ok(false);
        };
        let git = &self.repo.git;
        let Some(tip) = git.tip_of(branch)? else { return Ok(false) };
        let now = git.change_of(&tip)?;
        let mut verdicts = facts_of!(self.task, Reviewed);
        let last = verdicts.rfind(|review| review.content.as_ref().is_some_and(|it| it.patch_id.is_some()));
        Ok(git.is_empty(&now)?
            && (last.is_some_and(|review| !review.approves())
                || now.base == change.base && git.has(&change.tip)? && git.is_ancestor(&change.tip, &tip)?))
    }

    /// Whether git has thrown away what was seen, and the branch has what took its place. An older branch may only be
    /// a copy of one in another clone, which a fetch would bring up to date.
    fn was_rewritten(&self, branch: &str, seen: &Change) -> Looked<bool> {
        if self.repo.git.has(&seen.tip)? {
            return Ok(false);
        }
        let mut sightings = facts_of!(self.task, GitSeen);
        let first = sightings.find(|sighting| sighting.content.as_ref().is_some_and(|it| it.commit == seen.tip));
        let seen_at = first.map_or(i64::MAX, |first| first.created_at.millis() / 1000);
        let author_routes = self.inquiry.author_is_here && self.inquiry.purpose == Purpose::Routing;
        let Some(branch) = self.repo.git.branch(branch) else { return Ok(false) };
        Ok(author_routes && branch.worktree.is_some() || self.repo.git.committed_at(branch)? >= seen_at)
    }
}
