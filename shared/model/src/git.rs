//! What git says about a task. Commands record it as a sighting, so that no projection has to run git.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, Result, TaskId, text};

/// What is reviewed: a commit, and a fingerprint of its changes that survives a rebase or a squash.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Content {
    pub commit: String,
    pub patch_id: Option<String>,
}

impl Content {
    pub fn same_as(&self, other: &Self) -> bool {
        self.commit == other.commit || self.patch_id.is_some() && self.patch_id == other.patch_id
    }

    /// Outside git a commit is taken as typed. It reaches prompts and commands, so it must look like a name.
    pub fn typed(commit: &str) -> Result<Self> {
        let well_formed = commit.parse::<TaskId>().is_ok();
        let malformed = || Error::usage(format!("\"{}\" is not a commit id", text::excerpt(commit, 60)));
        well_formed.then(|| Self { commit: commit.trim().into(), patch_id: None }).ok_or_else(malformed)
    }

    pub fn short(&self) -> &str {
        let is_hash = self.commit.len() >= 40 && self.commit.bytes().all(|byte| byte.is_ascii_hexdigit());
        if is_hash { &self.commit[..12] } else { &self.commit }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Sighting {
    pub branch: Option<String>,
    pub content: Option<Content>,
    pub changed_paths: Vec<String>,
    pub uncommitted_paths: Vec<String>,
    /// For a commit on the main branch: the approved commits whose changes it holds.
    pub contains: Vec<String>,
    /// The main branch has commits that this one lacks.
    pub behind_main: bool,
    /// The branch that it merges into, if git cannot merge the two by itself.
    pub conflicts_with: Option<String>,
}

impl Sighting {
    /// What a reviewer of this commit would not be looking at.
    pub fn caveats(&self) -> Vec<String> {
        let paths = Some(&self.uncommitted_paths).filter(|paths| !paths.is_empty());
        let uncommitted = paths.map(|paths| {
            format!(
                "the review does not cover uncommitted files: {}; commit them, and route again",
                text::abridged(paths, 5)
            )
        });
        let conflict = self
            .conflicts_with
            .as_ref()
            .map(|base| format!("it conflicts with {base}, and resolving that will need a new review"));
        uncommitted.into_iter().chain(conflict).collect()
    }
}

/// `--commit`, `--branch` and `--base`.
#[derive(Debug, Clone, Default)]
pub struct Revision {
    pub commit: Option<String>,
    pub branch: Option<String>,
    pub base: Option<String>,
}
