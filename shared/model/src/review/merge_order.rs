//! Approved work that waits for other approved work.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::TaskId;
use crate::git::Content;

/// This task's `content` merges after that of each task in `behind`, which was approved earlier.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MergeOrder {
    pub content: Content,
    pub behind: Vec<Rival>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rival {
    pub task_id: TaskId,
    pub content: Content,
    /// The two do not conflict. It is running its checks on the newest trunk, which another landing would spoil.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_rechecking: bool,
}
