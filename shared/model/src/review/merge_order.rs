//! Approved work that conflicts with other approved work.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::TaskId;
use crate::git::Content;

/// Git cannot merge this task's `content` with that of each task in `behind`, which was approved earlier.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MergeOrder {
    pub content: Content,
    pub behind: Vec<Rival>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rival {
    pub task_id: TaskId,
    pub content: Content,
}
