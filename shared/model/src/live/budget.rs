//! The fact that records a retry budget.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::TaskId;

/// A task's failure totals. One that names a reset task starts the budget afresh from its own total.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RetryBudget {
    pub meaningful_failures: u32,
    pub coordination_failures: u32,
    pub budget: u32,
    pub reset_task: Option<TaskId>,
    pub reset_reason: Option<String>,
    pub artifact_path: Option<String>,
}
