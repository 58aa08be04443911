//! Parts of a task's work that reached the trunk before their review, and that its branch therefore no longer shows.

use std::collections::{BTreeSet, HashSet};

use fairway_git::Change;
use fairway_model::facts_of;
use fairway_model::git::{Content, EarlyPart, PATHS_KEPT, Sighting};
use fairway_state::Task;

use super::repo::Looked;
use super::{Inquiry, ProjectRepo, Purpose};

impl ProjectRepo {
    /// Oldest first. They are searched for when a review is asked for, and stand until the next request.
    pub(super) fn early_parts(
        &self,
        inquiry: &mut Inquiry<'_>,
        change: &Change,
        seen: &Sighting,
    ) -> Looked<Vec<EarlyPart>> {
        let task = inquiry.task;
        if inquiry.purpose != Purpose::Routing {
            let is_of_work = |seen: &&Sighting| !seen.changed_paths.is_empty();
            let last = facts_of!(task, GitSeen).map(|seen| seen.fact).rfind(is_of_work);
            return Ok(last.map(|last| last.early_parts.clone()).unwrap_or_default());
        }
        let mut early: Vec<Change> = Vec::new();
        let start = task.outsets().next().and_then(|outset| outset.fact.commit.as_deref());
        for part in self.earlier_versions(task, change, seen.branch.as_deref().zip(start))? {
            if self.has_all_of(&change.base, &part)?
                && !start.map_or(Ok(false), |start| self.has_all_of(start, &part))?
                && !self.any_brings(early.iter().cloned(), &part)?
                && !self.was_approved(task, &part)?
                && !self.is_approved_elsewhere(inquiry, &part)?
            {
                early.push(part);
            }
        }
        let described = |part: Change| {
            let paths = self.enough_of(&self.git.diff(&part)?.paths, seen);
            Ok(EarlyPart { base: part.base, commit: part.tip, paths })
        };
        early.into_iter().rev().map(described).collect()
    }

    /// What the branch's log shows to have gone into the trunk, which nobody need have seen, and then what was seen.
    fn earlier_versions(
        &self,
        task: &Task,
        change: &Change,
        branch_and_start: Option<(&str, &str)>,
    ) -> Looked<Vec<Change>> {
        let mut versions = Vec::new();
        if let Some((branch, start)) = branch_and_start.filter(|(_, start)| *start != change.base) {
            for commit in self.git.made_on_branch(branch, &Change::new(start, &change.base))? {
                versions.push(self.git.change_brought_by(&commit)?);
            }
        }
        for content in task.known_contents().filter(|content| content.patch_id.is_some()) {
            let version = self.change_in(content)?;
            versions.extend(version.filter(|it| it.base != change.base && !versions.contains(it)));
        }
        Ok(versions)
    }

    /// Files that the trunk has just as an earlier review saw them, though the approved commit has them otherwise. This
    /// needs no commit to show the way from one to the other, as after an amend.
    pub(super) fn superseded_on_trunk(&self, task: &Task, seen: &Sighting) -> Looked<Vec<String>> {
        let (git, mut paths) = (&self.git, BTreeSet::new());
        let Some((_, trunk)) = self.goals(git.trunk()?).first() else { return Ok(Vec::new()) };
        let reviewed = self.changes_in(facts_of!(task, Reviewed).filter_map(|review| review.fact.content.as_ref()))?;
        let approved = task.approved_contents().filter(|approved| seen.covers(approved));
        for approved in approved.map(|approved| &approved.commit) {
            for earlier in reviewed.iter().filter(|earlier| earlier.tip != *approved) {
                if self.has(approved) && self.has(&earlier.tip) && self.has(&earlier.base) {
                    let since = |commit| git.diff(&Change::new(&earlier.tip, commit));
                    let (changed, reworked, followed) = (git.diff(earlier)?, since(approved)?, since(trunk)?);
                    let [changed, followed] = [&changed, &followed].map(|diff| HashSet::<_>::from_iter(&diff.paths));
                    let is_left = |path: &&String| changed.contains(path) && !followed.contains(path);
                    paths.extend(reworked.paths.iter().filter(is_left).cloned());
                }
            }
        }
        Ok(paths.into_iter().take(PATHS_KEPT).collect())
    }

    /// Whether `commit` has `part`, itself or as a copy.
    pub(super) fn has_all_of(&self, commit: &str, part: &Change) -> Looked<bool> {
        if !(self.git.has(&part.tip)? && self.git.has(commit)?) {
            return Ok(false);
        }
        if self.git.is_ancestor(&part.tip, commit)? {
            return Ok(true);
        }
        // A merge costs far more than a list of files, which nearly always settles it.
        let (since, changed) = (self.git.diff(&Change::new(&part.base, commit))?, self.git.diff(part)?);
        Ok(changed.paths.first().is_some_and(|path| since.paths.contains(path)) && self.git.holds(commit, part)?)
    }

    fn any_brings(&self, changes: impl IntoIterator<Item = Change>, part: &Change) -> Looked<bool> {
        for change in changes {
            if self.has_all_of(&change.tip, part)? && !self.has_all_of(&change.base, part)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn changes_in<'c>(&self, contents: impl Iterator<Item = &'c Content>) -> Looked<Vec<Change>> {
        contents.filter_map(|content| self.change_in(content).transpose()).collect()
    }

    /// By every domain that has been asked.
    fn was_approved(&self, task: &Task, part: &Change) -> Looked<bool> {
        for domain in task.rounds.keys() {
            let approvals = facts_of!(task, Reviewed).filter(|review| review.domain == *domain && review.approves());
            if !self.any_brings(self.changes_in(approvals.filter_map(|review| review.fact.content.as_ref()))?, part)? {
                return Ok(false);
            }
        }
        Ok(!task.rounds.is_empty())
    }

    /// A branch that began on top of another task's was seen with that task's commits.
    fn is_approved_elsewhere(&self, inquiry: &mut Inquiry<'_>, part: &Change) -> Looked<bool> {
        let others = (inquiry.others)()?;
        let others = others.iter().filter(|other| other.id() != inquiry.task.id());
        self.any_brings(self.changes_in(others.flat_map(|other| other.approved_contents()))?, part)
    }
}
