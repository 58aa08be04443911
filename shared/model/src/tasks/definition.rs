//! What a task is: its definition, as imported, and its state.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Actor, Domain, Role, Status, TaskId, Time};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Definition {
    pub id: TaskId,
    pub title: String,
    /// `anyone` for a task that any author may take.
    pub role: Role,
    pub kind: String,
    pub parent_id: Option<TaskId>,
    pub priority: Option<i64>,
    pub sequence: Option<i64>,
    pub notes: Option<String>,
    #[serde(deserialize_with = "crate::lists::exact")]
    pub acceptance_checks: Vec<String>,
    #[serde(deserialize_with = "crate::lists::exact")]
    pub dependencies: Vec<TaskId>,
    pub profile: Option<String>,
    pub owning_domain: Option<String>,
    pub owning_layer: Option<String>,
    #[serde(deserialize_with = "crate::lists::exact")]
    pub source_paths: Vec<String>,
    #[serde(deserialize_with = "crate::lists::exact")]
    pub target_paths: Vec<String>,
    #[serde(deserialize_with = "crate::lists::exact")]
    pub review_domains: Vec<Domain>,
    #[serde(deserialize_with = "crate::lists::exact")]
    pub tags: Vec<String>,
    pub risk_level: Option<String>,
    pub migration_type: Option<String>,
    /// Nobody chose its id, so a file that has the same id need not mean this task.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub numbered: bool,
}

impl Definition {
    /// The parent, which cannot finish before this task. A task that was stored depending on its parent follows it instead.
    pub fn held_parent(&self) -> Option<&TaskId> {
        self.parent_id.as_ref().filter(|parent| !self.dependencies.contains(parent))
    }

    /// The parent and the dependencies.
    pub fn references(&self) -> impl Iterator<Item = &TaskId> {
        self.parent_id.iter().chain(&self.dependencies)
    }
}

/// A task as lists show it: its import keys and its state, flat.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TaskRecord {
    #[serde(flatten)]
    pub definition: Arc<Definition>,
    pub status: Status,
    /// The author's role: the one that claimed the task, or else the task's own.
    pub owner: Role,
    /// Who holds the task now.
    pub claimant: Option<Actor>,
    pub claimed_at: Option<Time>,
    pub branch: Option<String>,
    /// The commit last routed, or the one that the task was closed at.
    pub commit_sha: Option<String>,
    /// Domains that routing added to `review_domains`.
    pub added_review_domains: Vec<Domain>,
    pub created_at: Time,
    pub updated_at: Time,
    pub completed_at: Option<Time>,
}

impl TaskRecord {
    /// Its own role, or for a task that has none, the role that claimed it.
    pub fn authoring_role(&self) -> &Role {
        if self.role.is_anyone() { &self.owner } else { &self.role }
    }

    /// The order in which work is taken up.
    pub fn rank(&self) -> impl Ord + use<> {
        (
            self.priority.unwrap_or(i64::MAX),
            self.sequence.unwrap_or(i64::MAX),
            self.created_at,
            self.id.as_str().len(),
            self.id.clone(),
        )
    }
}

impl std::ops::Deref for TaskRecord {
    type Target = Definition;

    fn deref(&self) -> &Definition {
        &self.definition
    }
}
