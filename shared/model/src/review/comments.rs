//! What people and agents say about a task.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Domain, Time};

/// A comment's place among those of its task, from 1. Replies are counted too.
pub type CommentNumber = u32;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Comment {
    pub number: CommentNumber,
    /// A role, a reviewer, a user, or an account elsewhere.
    pub author: String,
    pub text: String,
    /// From the top of the repo.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// The comment that began its thread.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply_to: Option<CommentNumber>,
    /// The domain whose verdict it came with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub domain: Option<Domain>,
    /// With none, no review had been asked for yet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub round: Option<u32>,
    /// The commit that was under review.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// It is by an author of the task.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_author: bool,
    /// Its id in the forge or tracker where it was written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_id: Option<String>,
    /// When it was written there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub written_at: Option<Time>,
}

/// `src/app.rs:12`, or just the path.
pub fn place_in_code(path: Option<&str>, line: Option<u32>) -> Option<String> {
    path.map(|path| line.map_or_else(|| path.into(), |line| format!("{path}:{line}")))
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CommentResolution {
    pub number: CommentNumber,
    pub by: String,
}
