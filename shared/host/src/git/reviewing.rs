//! What git shows of content that is under review.

use fairway_git::Change;
use fairway_model::git::Content;
use fairway_model::review::{ChangedFile, ChangedFiles, Rework};

use super::ProjectRepo;

/// Each answer is `None` if git cannot tell, as when this clone lacks a commit.
impl ProjectRepo {
    /// `content` with its base, which one that was recorded by an earlier version lacks.
    pub fn with_base(&self, content: &Content) -> Option<Content> {
        Some(Content { base: Some(self.change_in(content).ok()??.base), ..content.clone() })
    }

    pub fn changed_files(&self, content: &Content) -> Option<ChangedFiles> {
        self.files_of(&self.change_in(content).ok()??)
    }

    /// Its patch ends soon after `bytes`.
    pub fn rework(&self, earlier: &Content, later: &Content, bytes: usize) -> Option<Rework> {
        let (earlier, later) = (self.change_in(earlier).ok()??, self.change_in(later).ok()??);
        let between = self.git.interdiff(&earlier, &later).ok()?;
        Some(Rework {
            rebased: earlier.base != later.base,
            had_conflicts: between.had_conflicts,
            changes: self.files_of(&between.change)?,
            patch: self.git.patch(&between.change, bytes).ok()?,
        })
    }

    /// Whether git cannot merge the two by itself.
    pub fn conflict(&self, ours: &Content, theirs: &Content) -> Option<bool> {
        self.git.has(&theirs.commit).ok()?.then(|| self.git.conflict(&ours.commit, &theirs.commit).ok())?
    }

    fn files_of(&self, change: &Change) -> Option<ChangedFiles> {
        let sizes = self.git.sizes(change).ok()?;
        let files = sizes.files.into_iter().map(|file| {
            let (added, removed) = file.lines.unwrap_or_default();
            ChangedFile { path: file.path, renamed_from: file.renamed_from, added, removed, bytes: file.bytes }
        });
        Some(ChangedFiles { count: sizes.count, added: sizes.added, removed: sizes.removed, files: files.collect() })
    }
}
