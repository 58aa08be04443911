//! Finds which work is a task's.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use fairway_git::{Change, Standing, Trail, Work, Worktree};
use fairway_model::git::{Doubt, short};
use fairway_model::{Status, TaskId};
use fairway_state::Task;

use super::repo::{Looked, Trouble, is_ours};
use super::{Inquiry, ProjectRepo, Purpose};

const BRANCHES_NAMED: usize = 5;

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

/// Another task's work on the trunk: whether it had a branch, what it changed, and where it landed.
type OthersLanding = (bool, Change, String);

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

fn branch_of(task: &Task) -> Option<&str> {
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

    fn others(&mut self) -> Looked<Rc<Vec<Arc<Task>>>> {
        if self.others.is_none() {
            let mut others = (self.inquiry.others)()?;
            others.retain(|other| other.id() != self.task.id());
            self.others = Some(others.into());
        }
        Ok(self.others.clone().unwrap_or_default())
    }

    fn follow(&self, branch: Option<&str>, tip: Option<&str>, seen: Option<&Change>) -> Looked<Option<Found>> {
        let work = self.repo.git.follow(Trail { branch, tip, seen, start: self.start })?;
        let changes = |work: Work| Some(work).filter(|work| work.standing != Standing::NoChanges);
        Ok(work.map(|work| Found { branch: branch.map(Into::into), work: changes(work), ..Found::default() }))
    }

    /// The task's work, or with `commit` the commit that the caller named.
    pub fn find(&mut self, commit: Option<&str>) -> Looked<Found> {
        let usual = self.find_unaided().and_then(|found| self.without_others_work(found));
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
            && let Some(earlier) = self.follow(None, None, Some(seen))?.filter(|earlier| earlier.landed_at().is_some())
            && self.others()?.iter().filter(shares_it).any(|other| other.claimed_at > self.task.claimed_at)
        {
            return Ok(Some(Found { work: earlier.work, ..found }));
        }
        Ok(Some(found))
    }

    fn belongs_to_another(&mut self, found: &Found) -> Looked<bool> {
        let has_new_work = *found.standing() == Standing::Unmerged;
        let is_its = |other: &Task, branch: &str| {
            branch_of(other).map_or_else(|| other.started && names_task(branch, other.id()), |its| its == branch)
        };
        let owns = |other: &Arc<Task>| {
            let reused = has_new_work && other.completed_at.is_some() && !other.status.is(Status::CANCELLED);
            !reused && found.branch.as_deref().is_some_and(|branch| is_its(other, branch))
        };
        Ok(self.others()?.iter().any(owns))
    }

    /// Work that was seen, or that the author has here, and that none of the task's branches has.
    fn off_its_branch(&mut self, branch: Option<&str>) -> Looked<Option<Found>> {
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
    fn on_another_branch(&mut self, tried: &[&str], any: bool, idle: &mut Vec<Found>) -> Looked<Option<Found>> {
        let began = self.task.outsets().next().filter(|_| any).map(|outset| outset.created_at.millis() / 1000);
        let mut unowned = Vec::new();
        for (name, branch) in self.repo.git.branches().filter(|(name, _)| !tried.contains(name)) {
            let is_named = names_task(name, self.task.id());
            if (is_named || began.is_some_and(|began| branch.committed_at >= began) && unowned.len() < BRANCHES_NAMED)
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
            let is_busy = match &found.branch {
                Some(branch) => {
                    Some(&**branch) != git.trunk_name() && !self.repo.uncommitted(self.task, &found)?.is_empty()
                }
                None => !git.is_on_a_branch(&head)?,
            };
            let has_it = |other: &Arc<Task>| {
                other.known_contents().any(|known| known.commit == head && known.patch_id.is_some())
            };
            if is_busy && !self.belongs_to_another(&found)? && !self.others()?.iter().any(has_it) {
                return Ok(Some(found.branch.unwrap_or_else(|| format!("the detached commit {}", short(&head)))));
            }
        }
        Ok(None)
    }

    /// The commits that were made straight on the trunk since the task began, or since `earlier` work of its landed.
    fn on_the_trunk(&mut self, earlier: Option<&Work>) -> Looked<Option<Found>> {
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

    /// What came in with the work needs no review here if it is another task's, which answers for it.
    fn without_others_work(&mut self, mut found: Found) -> Looked<Found> {
        if let Some(Work { change, standing: Standing::Landed { instead, .. } }) = &mut found.work
            && let Some(arrived) = instead.as_ref()
            && self.is_ours_and_others(arrived, change)?
        {
            *instead = None;
        }
        Ok(found)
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
    fn is_anothers(&mut self, commit: &Change) -> Looked<bool> {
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
