//! Facts about a track's memory.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Seq, TaskId, Time};

vocabulary! {
    pub enum Section("section") {
        Blocker = "blocker",
        NextAction = "next_action",
        OpenQuestion = "open_question",
        Decision = "decision",
        Milestone = "milestone",
        HandoffPromptRef = "handoff_prompt_ref",
    }
}

vocabulary! {
    pub enum Disposition("disposition") {
        Active = "active",
        Promote = "promote",
        Archived = "archived",
        Superseded = "superseded",
    }
}

/// A track's single-valued fields. In a change, one that is absent stays, and one that is empty is cleared.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Profile {
    pub title: Option<String>,
    pub purpose: Option<String>,
    pub operating_mode: Option<String>,
    pub active_scope: Option<String>,
    pub current_objective: Option<String>,
    pub owner: Option<String>,
    pub review_by: Option<Time>,
    pub disposition: Option<Disposition>,
}

/// The facts that a track's memory rests on.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Sources {
    pub source_checkpoint_ids: BTreeSet<Seq>,
    pub source_evidence_ids: BTreeSet<Seq>,
    pub source_review_ids: BTreeSet<Seq>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NewEntry {
    pub section: Section,
    pub text: String,
    /// The tasks that it is about. Once they are all finished, a blocker or a next action is out of date.
    pub task_ids: Vec<TaskId>,
    /// The fact that `--from-checkpoints` took it from.
    pub source_id: Option<Seq>,
}

impl NewEntry {
    pub fn new(section: Section, text: String) -> Self {
        Self { section, text, task_ids: Vec::new(), source_id: None }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MemoryChange {
    pub profile: Profile,
    pub added_tasks: Vec<TaskId>,
    pub dropped_tasks: Vec<TaskId>,
    /// The ids of entries that no longer hold.
    pub retired: Vec<String>,
    pub entries: Vec<NewEntry>,
    pub sources: Sources,
}

impl Section {
    pub fn looks_ahead(self) -> bool {
        match self {
            Self::Blocker | Self::NextAction | Self::OpenQuestion => true,
            Self::Decision | Self::Milestone | Self::HandoffPromptRef => false,
        }
    }
}
