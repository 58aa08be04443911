//! What a task is: its definition, as imported, and its state.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::{Domain, Error, Result, Role, Status, TaskId, Time, text};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Definition {
    pub id: TaskId,
    pub title: String,
    pub role: Role,
    pub kind: String,
    pub parent_id: Option<TaskId>,
    pub priority: Option<i64>,
    pub sequence: Option<i64>,
    pub notes: Option<String>,
    pub acceptance_checks: Vec<String>,
    pub dependencies: Vec<TaskId>,
    pub profile: Option<String>,
    pub owning_domain: Option<String>,
    pub owning_layer: Option<String>,
    pub source_paths: Vec<String>,
    pub target_paths: Vec<String>,
    pub review_domains: Vec<Domain>,
    pub tags: Vec<String>,
    pub risk_level: Option<String>,
    pub migration_type: Option<String>,
}

impl Definition {
    /// With the configured default kind and priority.
    pub fn new(id: TaskId, title: String, role: Role, config: &Config) -> Self {
        Self {
            id,
            title,
            role,
            kind: config.task_kinds.default.clone(),
            parent_id: None,
            priority: config.task_priorities.default,
            sequence: None,
            notes: None,
            acceptance_checks: Vec::new(),
            dependencies: Vec::new(),
            profile: None,
            owning_domain: None,
            owning_layer: None,
            source_paths: Vec::new(),
            target_paths: Vec::new(),
            review_domains: Vec::new(),
            tags: Vec::new(),
            risk_level: None,
            migration_type: None,
        }
    }

    /// The parent and the dependencies.
    pub fn references(&self) -> impl Iterator<Item = &TaskId> {
        self.parent_id.iter().chain(&self.dependencies)
    }

    /// Checks what differs from `before` against the config, and takes on the config's spelling.
    /// What is unchanged passes, so that a task outlives a role or kind that was since removed.
    pub(super) fn conform(&mut self, before: Option<&Self>, config: &Config) -> Result<()> {
        text::required(&self.title, "the title")?;
        if before.is_none_or(|before| before.role != self.role) {
            self.role = config.spelled(self.role.clone());
            config.check_role(&self.role)?;
        }
        if before.is_none_or(|before| before.kind != self.kind) {
            self.kind = one_of("kind", &self.kind, config.task_kinds.allowed.iter(), "[task_kinds] allowed")?;
        }
        if let Some(profile) =
            self.profile.as_mut().filter(|profile| before.is_none_or(|before| before.profile.as_ref() != Some(profile)))
        {
            let names = config.workstream_profiles.iter().map(|profile| &profile.name);
            *profile = one_of("profile", profile, names, "[[workstream_profiles]]")?;
        }
        if let Some(priority) = self.priority.filter(|_| before.is_none_or(|before| before.priority != self.priority)) {
            let ranks: Vec<_> = config.task_priorities.levels.iter().map(|level| level.rank.to_string()).collect();
            one_of("priority", &priority.to_string(), ranks.iter(), "[task_priorities] levels")?;
        }
        self.review_domains.iter_mut().for_each(|domain| *domain = config.spelled(domain.clone()));
        without_repeats(&mut self.dependencies);
        without_repeats(&mut self.review_domains);
        without_repeats(&mut self.tags);
        Ok(())
    }
}

fn one_of<'a>(what: &str, typed: &str, allowed: impl Iterator<Item = &'a String>, place: &str) -> Result<String> {
    let words: Vec<_> = allowed.map(|word| (word.as_str(), word)).collect();
    if words.is_empty() {
        return Ok(typed.into());
    }
    text::pick(what, typed, &words).cloned().map_err(|error| {
        Error::refused(error.message).hint(format!("{}; or add it to {place}", error.hint.unwrap_or_default()))
    })
}

fn without_repeats<T: Clone + Eq + std::hash::Hash>(items: &mut Vec<T>) {
    let mut seen = std::collections::HashSet::new();
    items.retain(|item| seen.insert(item.clone()));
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
    pub claimant: Option<Arc<str>>,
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
