//! Recognises the same changes under another commit.

use fairway_model::Result;
use fairway_model::git::Content;
use fairway_state::Task;
use sha2::{Digest, Sha256};

use super::Repo;

/// How many commits of the main branch are searched for a patch that was rebased or squashed as it was merged.
const MERGED_COMMITS: usize = 20;

/// Keeps a command line short.
const PATHS_SEARCHED: usize = 200;

impl Repo {
    /// Unlike git's own patch id this minds whitespace, and one line of context lets every clean rebase keep it.
    pub fn patch_id(&self, from: &str, to: &str) -> Result<Option<String>> {
        let diff = [
            "diff-tree",
            "-r",
            "-p",
            "-U1",
            "--full-index",
            "--no-renames",
            "--no-ext-diff",
            "--no-textconv",
            from,
            to,
        ];
        let patch = self.run(&diff)?.unwrap_or_default();
        let (mut digest, mut blobs) = (Sha256::new(), &b""[..]);
        for line in patch.split_inclusive(|&byte| byte == b'\n') {
            match line {
                _ if line.starts_with(b"index ") => blobs = line,
                _ if line.starts_with(b"@@") => digest.update(b"@@\n"),
                _ if line.starts_with(b"Binary files ") => digest.update(blobs),
                _ => digest.update(line),
            }
        }
        Ok((!patch.is_empty()).then(|| hex::encode(&digest.finalize()[..20])))
    }

    /// Whether `commit`, which is on the main branch, holds the changes of `approved`.
    pub fn holds(&self, commit: &str, approved: &Content, task: &Task) -> Result<bool> {
        for candidate in task.known_contents().filter(|seen| seen.same_as(approved)) {
            if self.is_ancestor(&candidate.commit, commit)? {
                return Ok(true);
            }
        }
        if approved.patch_id.is_none() {
            return Ok(false);
        }
        let count = format!("--max-count={MERGED_COMMITS}");
        for base in self.line(&["rev-list", "--first-parent", "--skip=1", &count, commit])?.unwrap_or_default().lines()
        {
            if self.patch_id(base, commit)? == approved.patch_id {
                return Ok(true);
            }
        }
        self.holds_further_back(commit, approved, task)
    }

    /// Other work was merged since, so the patch is looked for among the commits that touch its files.
    fn holds_further_back(&self, commit: &str, approved: &Content, task: &Task) -> Result<bool> {
        let paths = task.changed_paths().iter().take(PATHS_SEARCHED).map(|path| format!(":(top,literal){path}"));
        let (paths, count): (Vec<_>, _) = (paths.collect(), format!("--max-count={MERGED_COMMITS}"));
        let mut search = vec!["rev-list", "--first-parent", &count, commit, "--"];
        search.extend(paths.iter().map(String::as_str));
        // A squash leaves one commit, and a rebase as many as the branch had.
        let rebased = match self.resolve(&approved.commit)? {
            Some(tip) => self.line(&["rev-list", "--count", "--no-merges", &format!("{commit}..{tip}")])?,
            None => None,
        };
        for end in self.line(&search)?.unwrap_or_default().lines() {
            for length in ["1"].into_iter().chain(rebased.as_deref().filter(|&length| length != "1")) {
                if let Some(start) = self.resolve(&format!("{end}~{length}"))?
                    && self.patch_id(&start, end)? == approved.patch_id
                {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
