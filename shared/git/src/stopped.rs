//! A rebase or a merge that has stopped part way. Read from git's files, so that asking starts no program.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{Checkout, Repo};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stopped {
    Rebase,
    Merge,
    CherryPick,
    Revert,
}

const MARKS: [(&str, Stopped); 3] =
    [("MERGE_HEAD", Stopped::Merge), ("CHERRY_PICK_HEAD", Stopped::CherryPick), ("REVERT_HEAD", Stopped::Revert)];

impl Repo {
    /// What has stopped on `branch`, and in which checkout.
    pub fn stopped_on(&self, branch: &str) -> Option<(Stopped, PathBuf)> {
        let checked_out = self.branch(branch)?.worktree.as_deref().and_then(Checkout::at);
        let Some(Checkout { top, private, .. }) = checked_out else {
            return Some((Stopped::Rebase, self.rebasing(branch)?));
        };
        MARKS.into_iter().find(|(mark, _)| private.join(mark).exists()).map(|(_, stopped)| (stopped, top))
    }

    /// A rebase takes its checkout off the branch, so only the rebase's own notes tie the two together.
    fn rebasing(&self, branch: &str) -> Option<PathBuf> {
        let (common, full_name) = (&self.checkout.common, format!("refs/heads/{branch}"));
        let rebases_it = |private: &PathBuf| {
            let notes = ["rebase-merge/head-name", "rebase-apply/head-name"];
            notes.iter().any(|note| fs::read_to_string(private.join(note)).is_ok_and(|name| name.trim() == full_name))
        };
        let linked = fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten().map(|entry| entry.path());
        let private = linked.chain([common.clone()]).find(rebases_it)?;
        let pointer = fs::read_to_string(private.join("gitdir")).map_or(private.clone(), |it| private.join(it.trim()));
        Path::parent(&pointer).and_then(Checkout::at).map(|checkout| checkout.top)
    }
}
