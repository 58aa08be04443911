//! How refs moved. Commits alone cannot tell a branch's own work from the trunk's, once one is fast-forwarded to the other.

use std::collections::HashSet;

use crate::moves::{Move, names};
use crate::parts::EMPTY_TREES;
use crate::work::EARLIER_TIPS;
use crate::{Change, Repo, Result};

const MOVES_READ: &str = "--max-count=1000";

impl Repo {
    /// Newest first.
    pub(crate) fn moves_of(&self, full_name: &str) -> Result<Vec<Move>> {
        let log = ["log", "--walk-reflogs", "--no-show-signature", "--no-notes", "--format=%H %gs", MOVES_READ];
        let lines = self.real().args(log).args(["--encoding=UTF-8", full_name, "--"]).lines()?;
        let read = |line: &String| line.split_once(' ').map(|(to, said)| Move { to: to.into(), message: said.into() });
        Ok(lines.iter().filter_map(read).collect())
    }

    /// Those of the local trunk, and those of its upstream.
    pub(crate) fn trunk_moves(&self) -> Result<&[Vec<Move>]> {
        let read = || self.trunk()?.refs.iter().map(|name| self.moves_of(name)).collect();
        self.trunk_moves.get_or_init(read).as_deref().map_err(Clone::clone)
    }

    /// Where `branch` was when it was last merged into the trunk in this clone. This outlasts the branch.
    pub(crate) fn merged_at(&self, branch: &str) -> Result<Option<String>> {
        let is_its_merge = |step: &&Move| step.merged().is_some_and(|typed| names(typed, branch));
        match self.trunk_moves()?.iter().flatten().find(is_its_merge) {
            Some(step) if step.is_fast_forward() => Ok(Some(step.to.clone())),
            Some(step) => Ok(self.parents(&step.to)?.into_iter().nth(1)),
            None => Ok(None),
        }
    }

    /// The commits of `range` that were made on `branch` in this clone, newest first. Then the last few that it left
    /// behind, of which `range` may have copies.
    pub fn made_on_branch(&self, branch: &str, range: &Change) -> Result<Vec<String>> {
        let moves = self.branch(branch).map(|_| self.moves_of(&format!("refs/heads/{branch}"))).transpose()?;
        let made: HashSet<_> = moves.iter().flatten().filter(|step| !step.follows()).map(|step| &step.to).collect();
        let list = self.objects()?.args(["rev-list", "--topo-order", "--ignore-missing"]);
        let mut commits = list.args([&range.tip, "--not", &range.base, "--"]).lines()?;
        commits.retain(|commit| made.contains(commit));
        let steps = moves.iter().flat_map(|moves| moves.windows(2));
        let left = steps.filter(|pair| pair[0].rewrites() && !pair[1].follows()).map(|pair| pair[1].to.clone());
        commits.extend(left.take(EARLIER_TIPS));
        Ok(commits)
    }

    /// The commits since `start` that were made straight on the trunk in this clone, oldest first.
    pub fn made_on_trunk(&self, start: Option<&str>) -> Result<Vec<Change>> {
        let Some(local) = self.branch(&self.trunk()?.name).filter(|local| Some(&*local.tip) != start) else {
            return Ok(Vec::new());
        };
        let moves = &self.trunk_moves()?[0];
        let is_commit = |step: &&Move| step.message.starts_with("commit") || step.message.starts_with("revert");
        let subjects: Vec<_> =
            moves.iter().filter(is_commit).filter_map(|step| step.message.split_once(": ")).collect();
        let list = ["log", "--first-parent", "--no-merges", "--format=%H %P %s", "--ignore-missing", MOVES_READ];
        let lines = self.objects()?.args(list).args([&local.tip, "--not"]).args(start).args(["--"]).lines()?;
        // `git pull --rebase` gives a commit another id, and keeps its subject.
        let made_here = |line: &String| {
            let [commit, parent, subject] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { return None };
            let is_ours = subjects.iter().any(|(_, said)| !said.is_empty() && subject.starts_with(said));
            let base = Some(parent)
                .filter(|it| !it.is_empty())
                .or(EMPTY_TREES.into_iter().find(|it| it.len() == commit.len()))?;
            is_ours.then(|| Change::new(base, commit))
        };
        Ok(lines.iter().rev().filter_map(made_here).collect())
    }
}
