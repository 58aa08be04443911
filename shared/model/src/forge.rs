//! What GitHub, Gitea or Forgejo says about a task. The watcher records it, so that no rule has to ask.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{CheckName, Time};

vocabulary! {
    pub enum PullState("state of a pull request") {
        Open = "open",
        Merged = "merged",
        Closed = "closed",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PullRequest {
    pub number: u64,
    /// Its page, at an `http` or `https` address.
    pub url: Option<String>,
    pub state: PullState,
    pub draft: bool,
    /// The account that opened it.
    pub author: String,
    pub branch: String,
    /// The branch that it merges into.
    pub base: String,
    /// Its newest commit. Once it is merged, the commit that was merged.
    pub head: String,
    /// The commit that the merge made on `base`.
    pub merged_as: Option<String>,
    /// Its branch moved about the time of the merge, so another commit than `head` may have been merged.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub head_in_doubt: bool,
    pub conflicts: bool,
    /// The CI runs on `head` that have not finished.
    pub running: Vec<String>,
}

impl PullRequest {
    pub fn is_open(&self) -> bool {
        self.state == PullState::Open
    }

    /// The newest commit that it has brought about.
    pub fn newest_commit(&self) -> &str {
        self.merged_as.as_deref().unwrap_or(&self.head)
    }

    /// "#7, open".
    pub fn label(&self) -> String {
        format!("#{}, {}", self.number, if self.draft && self.is_open() { "a draft" } else { self.state.as_str() })
    }
}

/// The newest commit of a task's pull request, as a clone saw it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ForgeCommit {
    pub commit: String,
    pub fetched: bool,
}

/// The run on a forge that a piece of evidence is the result of.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CiRun {
    pub name: String,
    /// The forge's own, which tells a run from its repeat.
    pub id: u64,
}

impl CiRun {
    /// Whoever writes a workflow names its runs, so a wake gets the name only as a short id.
    pub fn short_name(&self) -> CheckName {
        let words = self.name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
        let mut name = crate::text::joined(words, "-");
        name.truncate(48);
        name.parse().or_else(|_| "check".parse()).expect("it is a name")
    }
}

/// The review on a forge that a verdict was relayed from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ForgeReview {
    pub pull_request: u64,
    pub id: u64,
}

/// The forge cannot be read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Outage {
    pub since: Time,
    pub cause: String,
}

/// How a watcher's last poll of the forge went.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ForgeHealth {
    pub repository: String,
    pub outage: Option<Outage>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_of_a_run_makes_a_short_id() {
        let short = |name: &str| CiRun { name: name.into(), id: 1 }.short_name().to_string();
        assert_eq!(short("unit"), "unit");
        assert_eq!(short("CI / test (ubuntu, 1.94)"), "CI-test-ubuntu-1-94");
        assert_eq!(short("`rm`\n$(x)"), "rm-x");
        assert_eq!(short("測試"), "check");
        assert_eq!(short(&"long ".repeat(99)).len(), 48);
    }
}
