//! A change as a reviewer reads it: its files and their sizes, and how it differs from an earlier version.

use std::collections::HashMap;

use crate::program::Git;
use crate::{Change, Repo, Result};

/// Larger files count as binary, so git never holds them in memory.
const LARGEST_TEXT: &str = "core.bigFileThreshold=4m";

/// Past this many, files are only counted.
const FILES_KEPT: usize = 2000;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FileSize {
    pub path: String,
    pub renamed_from: Option<String>,
    /// Added and removed. A binary file has none.
    pub lines: Option<(u64, u64)>,
    /// Of a binary file. It is zero for one that was deleted.
    pub bytes: Option<u64>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Sizes {
    pub count: usize,
    pub added: u64,
    pub removed: u64,
    pub files: Vec<FileSize>,
}

/// `earlier`, moved to the base of `later`, and from there to `later`.
#[derive(Debug, Clone)]
pub struct Interdiff {
    pub change: Change,
    /// The move had conflicts, so the change starts from their markers.
    pub had_conflicts: bool,
}

impl Repo {
    fn compare(&self, change: &Change, form: &[&str]) -> Result<Git> {
        let options = ["-c", LARGEST_TEXT, "diff-tree", "-r", "-M", "--no-ext-diff", "--no-textconv"];
        let ids = ["--ignore-submodules=none", "--end-of-options", &change.base, &change.tip, "--"];
        Ok(self.objects()?.args(["-c", "core.quotePath=false"]).args(options).args(form).args(ids))
    }

    pub fn sizes(&self, change: &Change) -> Result<Sizes> {
        // A renamed file has an empty path, and then its two names as pieces of their own.
        let (mut sizes, mut file, mut names_due) = (Sizes::default(), FileSize::default(), 0);
        self.compare(change, &["--numstat", "-z"])?.stream(0, |piece| {
            let piece = String::from_utf8_lossy(&piece).into_owned();
            match (names_due, &piece.splitn(3, '\t').collect::<Vec<_>>()[..]) {
                (0, [added, removed, path]) => {
                    (file.lines, file.path) = (added.parse().ok().zip(removed.parse().ok()), (*path).into());
                    names_due = if path.is_empty() { 2 } else { 0 };
                }
                (2, _) => (file.renamed_from, names_due) = (Some(piece), 1),
                _ => (file.path, names_due) = (piece, 0),
            }
            if names_due == 0 {
                let (added, removed) = file.lines.unwrap_or_default();
                (sizes.count, sizes.added, sizes.removed) =
                    (sizes.count + 1, sizes.added + added, sizes.removed + removed);
                let file = std::mem::take(&mut file);
                sizes.files.extend((sizes.count <= FILES_KEPT).then_some(file));
            }
        })?;
        self.weigh_binaries(&change.tip, &mut sizes.files)?;
        Ok(sizes)
    }

    fn weigh_binaries(&self, tip: &str, files: &mut [FileSize]) -> Result<()> {
        let mut binaries: HashMap<String, &mut FileSize> =
            files.iter_mut().filter(|file| file.lines.is_none()).map(|file| (file.path.clone(), file)).collect();
        if binaries.is_empty() {
            return Ok(());
        }
        binaries.values_mut().for_each(|file| file.bytes = Some(0));
        let listing = ["ls-tree", "-r", "-z", "--full-tree", "--long", tip, "--"];
        for entry in self.objects()?.args(listing).args(binaries.keys()).pieces(0)?.unwrap_or_default() {
            if let Some((about, file)) =
                entry.split_once('\t').and_then(|(it, path)| Some((it, binaries.get_mut(path)?)))
            {
                file.bytes = about.split(' ').next_back().and_then(|size| size.parse().ok());
            }
        }
        Ok(())
    }

    /// The patch, which ends at the first line that takes it past `bytes`.
    pub fn patch(&self, change: &Change, bytes: usize) -> Result<String> {
        let mut patch = String::new();
        self.compare(change, &["--patch"])?.stream(b'\n', |line| {
            if patch.len() <= bytes && !line.starts_with(b"index ") {
                patch += &String::from_utf8_lossy(&line);
                patch.push('\n');
            }
        })?;
        Ok(patch)
    }

    /// What was changed from one version of a piece of work to another, leaving out what their bases differ by.
    pub fn interdiff(&self, earlier: &Change, later: &Change) -> Result<Interdiff> {
        let moved = self.replay_with_markers(earlier, &later.base)?;
        // Work that began the repo has no base to move from.
        let (tree, is_clean) = moved.unwrap_or_else(|| (earlier.tip.clone(), true));
        Ok(Interdiff { change: Change::new(&tree, &later.tip), had_conflicts: !is_clean })
    }
}
