//! What a branch has taken back since the trunk got a copy of its first commits.
//!
//! A branch's net change shows nothing of what it added and then removed, so no merge of it removes that from the trunk.

use crate::{Change, Repo, Result};

impl Repo {
    /// For a branch at `tip` that seems to have landed at `at`: its last commits, if the trunk has yet to follow them.
    pub fn remainder(&self, tip: &str, at: &str) -> Result<Option<Change>> {
        if tip == at || !self.has(tip)? || !self.has(at)? {
            return Ok(None);
        }
        let differing = self.diff(&Change::new(tip, at))?;
        if differing.paths.is_empty() {
            return Ok(None);
        }
        let whole = self.change_brought_by(tip)?;
        let log = self.objects()?.args(["log", "--first-parent", "--no-renames", "--name-only", "-z", "--format="]);
        let touched = log.args([tip, "--not", &whole.base, "--"]).pieces(0)?.unwrap_or_default();
        if !touched.iter().any(|path| differing.paths.contains(path)) {
            return Ok(None);
        }
        let trunk = self.trunk()?.commits()[0];
        for copied in self.own_commits(&whole)?.iter().skip(1) {
            let (first, rest) = (Change::new(&whole.base, &copied.tip), Change::new(&copied.tip, tip));
            // The commit that takes something back leaves a net change which the trunk has too, so it is judged alone.
            if self.would_alter(&rest, at)?
                && self.would_alter(&rest, trunk)?
                && !self.is_empty(&first)?
                && self.holds(trunk, &first)?
                && self.holds(trunk, copied)?
            {
                return Ok(Some(rest));
            }
        }
        Ok(None)
    }

    /// The commits of `branch` before `seen`, if that is a remainder of it.
    pub(crate) fn copied_before(&self, seen: Option<&Change>, branch: Option<&Change>) -> Result<Option<Change>> {
        let Some((seen, branch)) = seen.zip(branch.filter(|it| it.base != it.tip)) else { return Ok(None) };
        let is_within = self.is_ancestor(&seen.base, &branch.tip)? && !self.is_ancestor(&seen.base, &branch.base)?;
        Ok(is_within.then(|| Change::new(&branch.base, &seen.base)))
    }

    fn would_alter(&self, change: &Change, commit: &str) -> Result<bool> {
        let [unchanged] = self.trees_of([commit])?;
        Ok(self.replay(change, commit)?.is_some_and(|tree| tree != unchanged))
    }
}
