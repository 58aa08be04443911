//! Commits that were copied to the trunk just after a piece of work, from a branch that can no longer show them.

use crate::change::OWN_COMMITS;
use crate::{Change, Repo, Result};

/// A rebase writes its commits within this many seconds.
const ONE_REBASE: i64 = 60;

struct Commit {
    change: Change,
    author: String,
    written_at: i64,
    committed_at: i64,
}

impl Repo {
    /// The commits straight after `at` that may have come from the branch of `work`, oldest first. Its author wrote
    /// each no earlier than the work, and each was cherry-picked in this clone, or rebased along with the work.
    pub fn riders(&self, work: &Change, at: &str) -> Result<Vec<Change>> {
        for tip in self.trunk()?.commits().into_iter().filter(|&tip| tip != at) {
            let line = self.commits(&["--first-parent", "--reverse", tip, "--not", at])?;
            if line.first().is_none_or(|next| next.change.base != at) {
                continue;
            }
            let ends = self.commits(&["--no-walk=unsorted", "--ignore-missing", &work.tip, at])?;
            let Some((own, landing)) = ends.first().zip(ends.last()) else { continue };
            let moves = self.trunk_moves()?;
            let rode_in = |commit: &Commit| {
                let mut steps = moves.iter().flatten().filter(|step| step.to == commit.change.tip);
                let was_rebased = at != work.tip
                    && commit.written_at < landing.committed_at
                    && (commit.committed_at - landing.committed_at).abs() <= ONE_REBASE;
                commit.author == own.author
                    && commit.written_at >= own.written_at
                    && (was_rebased || steps.any(|step| step.is_cherry_pick()))
            };
            return Ok(line.into_iter().take_while(rode_in).take(OWN_COMMITS).map(|commit| commit.change).collect());
        }
        Ok(Vec::new())
    }

    /// The commit of the trunk from which `at` adds just `work`. With other work in between, where the work began.
    pub fn base_of_copy(&self, work: &Change, at: &str) -> Result<String> {
        let line = if at == work.tip { Vec::new() } else { self.own_commits(&Change::new(&work.base, at))? };
        for first in line {
            if self.same(work, &Change::new(&first.base, at))? {
                return Ok(first.base);
            }
        }
        Ok(work.base.clone())
    }

    /// Whether `commit` is one of the commits of `work`, or a copy of one.
    pub fn is_part_of(&self, commit: &Change, work: &Change) -> Result<bool> {
        if !self.has(&work.tip)? {
            return Ok(false);
        }
        for own in self.own_commits(work)? {
            if self.same(&own, commit)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Each from its first parent.
    fn commits(&self, selection: &[&str]) -> Result<Vec<Commit>> {
        let log = self.objects()?.args(["log", "--format=%H%x00%P%x00%at%x00%ct%x00%ae"]);
        let read = |line: &String| {
            let [id, parents, written_at, committed_at, author] = line.split('\0').collect::<Vec<_>>()[..] else {
                return None;
            };
            Some(Commit {
                change: Change::new(parents.split(' ').next()?, id),
                author: author.into(),
                written_at: written_at.parse().ok()?,
                committed_at: committed_at.parse().ok()?,
            })
        };
        Ok(log.args(selection).args(["--"]).lines()?.iter().filter_map(read).collect())
    }
}
