//! What git shows a reviewer. None of it is stored.

use schemars::JsonSchema;
use serde::Serialize;

#[derive(Debug, Clone, Default, PartialEq, Serialize, JsonSchema)]
pub struct ChangedFile {
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub renamed_from: Option<String>,
    /// Lines.
    pub added: u64,
    pub removed: u64,
    /// Its new size, if it is binary or too large to compare.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, JsonSchema)]
pub struct ChangedFiles {
    /// The counts are of every file, those left out too.
    pub count: usize,
    pub added: u64,
    pub removed: u64,
    /// In order of path.
    pub files: Vec<ChangedFile>,
}

/// What the author changed between two rounds, without what the trunk brought.
#[derive(Debug, Clone, Default, PartialEq, Serialize, JsonSchema)]
pub struct Rework {
    /// The trunk was merged in, or the work was rebased.
    pub rebased: bool,
    /// That had conflicts. In the patch, their markers are among the removed lines.
    pub had_conflicts: bool,
    pub changes: ChangedFiles,
    pub patch: String,
}
