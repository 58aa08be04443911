//! What git says about a task. Commands record it as a sighting, so that no projection has to run git.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, Result, TaskId, text};

/// How many paths of one kind a fact holds.
pub const PATHS_KEPT: usize = 100;

/// What is reviewed: the changes from `base` to `commit`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Content {
    pub commit: String,
    /// Names the changes. The same changes under another commit inherit it. With none, nothing changed, or there is no git.
    pub patch_id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
}

impl Content {
    /// A commit of which nothing more is known.
    pub fn bare(commit: String) -> Self {
        Self { commit, patch_id: None, base: None }
    }

    pub fn same_as(&self, other: &Self) -> bool {
        let either_is_bare = self.base.is_none() || other.base.is_none();
        self.commit == other.commit && (either_is_bare || self.base == other.base)
            || self.patch_id.is_some() && self.patch_id == other.patch_id
    }

    /// Outside git a commit is taken as typed. It reaches prompts and commands, so it must look like a name.
    pub fn typed(commit: &str) -> Result<Self> {
        let well_formed = commit.parse::<TaskId>().is_ok();
        let malformed = || Error::usage(format!("\"{}\" is not a commit id", text::excerpt(commit, 60)));
        well_formed.then(|| Self::bare(commit.trim().into())).ok_or_else(malformed)
    }

    pub fn short(&self) -> &str {
        short(&self.commit)
    }
}

pub fn short(commit: &str) -> &str {
    let is_hash = commit.len() >= 40 && commit.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_hash { &commit[..12] } else { commit }
}

/// The files that a check or a CI run was on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "on", rename_all = "snake_case")]
pub enum RanOn {
    /// Its `commit` is a tree if some files were not committed.
    Files(Content),
    /// They changed during the run, git could not tell, or the command never started.
    Unknown,
}

/// Where the trunk was when work on a task began.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Outset {
    pub trunk: String,
    /// With none, the repo had no commit yet.
    pub commit: Option<String>,
    /// The commit that its author was at, if that was another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub head: Option<String>,
    /// If it began in the trunk's checkout: what lay there untracked, and so is not its work.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub untracked_paths: Vec<String>,
}

/// Where a task's work stands with the trunk.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum Standing {
    NoChanges,
    /// `checkout` has the trunk checked out.
    Unmerged {
        checkout: Option<String>,
    },
    Landed {
        at: String,
    },
    /// No branch has it, and nor has the trunk.
    Lost,
    Reverted,
    Unknown {
        doubt: Doubt,
    },
}

/// The next move of work that lands with no merge commit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "by", rename_all = "snake_case")]
pub enum Approach {
    Rebase {
        onto: String,
    },
    FastForward,
    Push {
        remote: String,
        branch: String,
    },
    /// It is only on the local trunk, among commits that a push must not carry, and has no branch to rebase.
    Separate,
}

/// The other work that a branch was routed on top of, with `--base`, and still has under it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Stack {
    /// The last commit of that work.
    pub commit: String,
    pub branch: Option<String>,
    pub task_id: Option<TaskId>,
    pub fate: Fate,
}

/// What has become of the work under a stacked branch.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Awaited,
    /// The trunk has its changes, under other commits.
    Copied,
    /// It landed in another form, or was given up.
    Superseded,
}

/// Work of the task that reached the trunk before it was approved. It is reviewed with the rest.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct EarlyPart {
    pub base: String,
    pub commit: String,
    pub paths: Vec<String>,
}

/// A git command that stopped part way, as on a conflict.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stopped {
    Rebase,
    Merge,
    CherryPick,
    Revert,
}

impl Stopped {
    pub fn command(self) -> &'static str {
        match self {
            Self::Rebase => "rebase",
            Self::Merge => "merge",
            Self::CherryPick => "cherry-pick",
            Self::Revert => "revert",
        }
    }
}

/// Why git cannot tell.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "cause", rename_all = "snake_case")]
pub enum Doubt {
    Shallow,
    NotFetched {
        commit: String,
    },
    NoTrunk,
    /// Work is to be pushed, and this clone has never seen the trunk on a remote.
    NoUpstream,
    /// The work was made on the branch that the config calls the trunk, and the config on `usual` does not.
    TrunkDisputed {
        named: String,
        usual: String,
    },
    /// The branch was deleted before anything saw it.
    BranchGone,
    /// These have new work and belong to no task, and this task has none.
    OtherBranches {
        branches: Vec<String>,
    },
    Failed {
        reason: String,
    },
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Sighting {
    pub branch: Option<String>,
    pub content: Option<Content>,
    /// From the top of the repo. Of many: the first, and one for each pattern in the config that any matches.
    pub changed_paths: Vec<String>,
    pub uncommitted_paths: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub early_parts: Vec<EarlyPart>,
    /// It has landed, and the trunk still has these as they were before the approved version.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub superseded_paths: Vec<String>,
    /// The other commits and patch ids that the task knows, and that stand for this content too.
    pub contains: Vec<String>,
    /// The main branch has commits that this one lacks.
    pub behind_main: bool,
    /// The branch that it merges into, if git cannot merge the two by itself.
    pub conflicts_with: Option<String>,
    /// How it gets to the trunk, in a project that has checks, or nobody there to see a merge go wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approach: Option<Approach>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stack: Option<Stack>,
    /// The last commit under the work that is not its own, and that a rebase must leave behind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rebase_from: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped: Option<Stopped>,
    /// The checkout that has its branch, if there is something to commit or rebase there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worktree: Option<String>,
    /// Uncommitted files in the trunk's checkout that its merge would overwrite.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths_in_the_way: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trunk: Option<String>,
    /// With none, there is no git.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub standing: Option<Standing>,
    /// It landed on a trunk that had moved on, so the files there are not those of `content`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub landed_among_other_work: bool,
    /// The project's folder, if that is not the top of the repo.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// The trunk's gates as TOML, if a branch may have loosened those in force.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trunk_rules: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forge_commit: Option<crate::forge::ForgeCommit>,
}

impl Sighting {
    /// Whether what was approved or checked on `content` holds for what was seen.
    pub fn covers(&self, content: &Content) -> bool {
        let name = if content.base.is_some() { content.patch_id.as_ref() } else { Some(&content.commit) };
        let both_empty = self.standing == Some(Standing::NoChanges) && content.patch_id.is_none();
        both_empty
            || self.content.as_ref().is_none_or(|now| now.same_as(content))
            || name.is_some_and(|name| self.contains.contains(name))
    }

    pub fn landed_at(&self) -> Option<&str> {
        if let Some(Standing::Landed { at }) = &self.standing { Some(at) } else { None }
    }

    /// What it is stacked on, unless the trunk has those changes.
    pub fn unlanded_base(&self) -> Option<&Stack> {
        self.stack.as_ref().filter(|stack| stack.fate != Fate::Copied)
    }

    /// Whether `content` is what this very commit adds to a base that has yet to land.
    pub fn is_stacked_as(&self, content: &Content) -> bool {
        self.unlanded_base().is_some_and(|stack| content.base.as_ref() == Some(&stack.commit))
            && self.content.as_ref().is_some_and(|now| now.commit == content.commit)
    }

    pub fn trunk_name(&self) -> &str {
        self.trunk.as_deref().unwrap_or("the trunk")
    }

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
