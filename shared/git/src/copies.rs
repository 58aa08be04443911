//! Finds work on the trunk under other commits, as a squash, a rebase or cherry-picks leave it.

use std::collections::HashSet;

use crate::{Change, Repo, Result};

/// Keeps a command line short.
const PATHS_SEARCHED: usize = 200;
/// After this many commits that touch every file, the trunk is bisected instead.
const COMMITS_TRIED: usize = 30;

pub(crate) struct Copy {
    /// The commits of the trunk that completed the work.
    pub change: Change,
    /// They hold nothing else.
    pub exact: bool,
}

impl Repo {
    pub(crate) fn copy_on_trunk(&self, work: &Change) -> Result<Option<Copy>> {
        for tip in self.trunk()?.commits().into_iter().filter(|&tip| tip != work.base) {
            let (touching, complete_from) = self.commits_touching(work, tip)?;
            let Some(complete_from) = complete_from else { continue };
            let mut last = None;
            for commit in touching[complete_from..].iter().take(COMMITS_TRIED) {
                if self.holds(&commit.tip, work)? {
                    last = Some(commit.clone());
                    break;
                }
            }
            if last.is_none() && self.holds(tip, work)? {
                last = self.bisect(work, tip)?;
            }
            if let Some(last) = last {
                return self.copy_ending_in(work, last, &touching).map(Some);
            }
        }
        Ok(None)
    }

    /// The trunk's commits since the work began that touch its files, oldest first, and the place of the first by
    /// which all of them were touched.
    fn commits_touching(&self, work: &Change, tip: &str) -> Result<(Vec<Change>, Option<usize>)> {
        let diff = self.diff(work)?;
        let readable = diff.paths.iter().filter(|path| !path.contains(char::REPLACEMENT_CHARACTER));
        let mut untouched: HashSet<_> = readable.take(PATHS_SEARCHED).map(String::as_str).collect();
        let log = |form: &[&str]| {
            let touching = ["log", "--full-history", "--no-merges", "--no-renames", "--ignore-submodules=none"];
            self.objects().map(|git| git.args(touching).args(form).args([tip, "--not", &work.base, "--"]))
        };
        // Git reads every commit's folders for each file. One file that none touched settles it, and the longest path
        // is the least likely to be one that everybody edits.
        if let Some(rarest) = untouched.iter().max_by_key(|path| (path.len(), *path)).filter(|_| untouched.len() > 1)
            && log(&["-1", "--format=%H"])?.args([rarest]).line()?.is_none()
        {
            return Ok((Vec::new(), None));
        }
        let git = log(&["--reverse", "--topo-order", "--name-only", "-z", "--format=/%H %P"])?;
        let pieces = git.args(&untouched).pieces(0)?.unwrap_or_default();
        let (mut commits, mut complete_from) = (Vec::new(), None);
        for piece in &pieces {
            match piece.strip_prefix('/').and_then(|ids| ids.split_once(' ')) {
                Some((_, "")) => {}
                Some((commit, parent)) => commits.push(Change::new(parent, commit)),
                None => drop(untouched.remove(piece.strip_prefix('\n').unwrap_or(piece))),
            }
            if untouched.is_empty() {
                complete_from = complete_from.or(commits.len().checked_sub(1));
            }
        }
        Ok((commits, complete_from))
    }

    /// The first commit that holds the work, given that `tip` does. This finds it in files that were renamed.
    fn bisect(&self, work: &Change, tip: &str) -> Result<Option<Change>> {
        let line = self.objects()?.args(["rev-list", "--first-parent", tip, "--not", &work.base, "--"]).lines()?;
        let (mut holding, mut lacking) = (0, line.len());
        while holding + 1 < lacking {
            let middle = holding.midpoint(lacking);
            if self.holds(&line[middle], work)? { holding = middle } else { lacking = middle }
        }
        let Some(commit) = line.get(holding) else { return Ok(None) };
        Ok(self.parents(commit)?.first().map(|parent| Change::new(parent, commit)))
    }

    fn copy_ending_in(&self, work: &Change, last: Change, touching: &[Change]) -> Result<Copy> {
        let own = self.own_commits(work)?;
        let line = self.own_commits(&Change::new(&work.base, &last.tip))?;
        // A squash leaves one commit, and a rebase as many as the branch had. The longest run is the whole copy.
        for first in line.iter().take(own.len().max(1)).rev() {
            let run = Change::new(&first.base, &last.tip);
            if self.same(work, &run)? {
                return Ok(Copy { change: run, exact: true });
            }
        }
        // Other work can lie between cherry-picks.
        let mut trunk_commits = touching.iter();
        'own: for commit in own.iter().rev() {
            for candidate in trunk_commits.by_ref() {
                if self.same(commit, candidate)? {
                    continue 'own;
                }
            }
            return Ok(Copy { change: last, exact: false });
        }
        Ok(Copy { change: last, exact: !own.is_empty() })
    }
}
