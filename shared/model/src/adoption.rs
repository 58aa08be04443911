//! The fact that marks a database of the Go Fairway as adopted.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What was adopted, so that it is not adopted again.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Adoption {
    pub project: String,
    pub schema_version: i64,
    /// Of every row that was read.
    pub digest: String,
}
