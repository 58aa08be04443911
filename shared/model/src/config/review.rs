//! Who reviews what, and what closing a task needs.

use schemars::JsonSchema;
use serde::Deserialize;

use super::PathPattern;
use crate::live::Phase;
use crate::tasks::EvidenceResult;
use crate::text::lenient::list;
use crate::{Domain, EvidenceNeeds, Role, Span};

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Gates {
    /// Closing needs the task's changes to be on the trunk. Default true.
    pub require_landed_before_done: bool,
    /// The reviews of a task that needs no other, if it changes files or an agent claimed it.
    #[serde(deserialize_with = "list")]
    pub default_review_domains: Vec<Domain>,
    /// Closing needs evidence with result `pass`, on the task's content.
    pub require_evidence_before_done: bool,
    /// Closing needs a standing approval, even where no domain is required.
    pub require_review_before_done: bool,
    /// `merge-ready` and closing need a handoff.
    pub require_handoff_before_merge_ready: bool,
    /// Blocking a task needs `--reason`. Default true.
    pub require_blocked_reason: bool,
    /// `--force` works without `--reason`.
    pub allow_force_without_reason: bool,
}

impl Default for Gates {
    fn default() -> Self {
        Self {
            require_landed_before_done: true,
            default_review_domains: Vec::new(),
            require_evidence_before_done: false,
            require_review_before_done: false,
            require_handoff_before_merge_ready: false,
            require_blocked_reason: true,
            allow_force_without_reason: false,
        }
    }
}

/// Picks a reviewer by changed path. The first match wins.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct ReviewRoute {
    /// A file, a folder or a glob.
    #[serde(rename = "match")]
    pub pattern: PathPattern,
    pub reviewer: Role,
}

vocabulary! {
    #[derive(Default)]
    pub enum Enforcement("mode") {
        #[default]
        Blocking = "blocking",
        Advisory = "advisory",
        ReportOnly = "report_only",
    }
}

/// Changes the reviews that matching tasks need. The first profile whose non-empty `match_` lists all hit applies.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ReviewProfile {
    pub name: String,
    /// Under `advisory`, missing reviews are shown and block nothing. Default `blocking`.
    pub mode: Enforcement,
    #[serde(deserialize_with = "list")]
    pub match_kinds: Vec<String>,
    #[serde(deserialize_with = "list")]
    pub match_risk_levels: Vec<String>,
    #[serde(deserialize_with = "list")]
    pub match_tags: Vec<String>,
    /// Matches the task's role.
    #[serde(deserialize_with = "list")]
    pub match_authoring_domains: Vec<String>,
    #[serde(deserialize_with = "list")]
    pub match_owning_domains: Vec<String>,
    /// Files, folders or globs, matched against the task's source and target paths and its branch's changes.
    #[serde(deserialize_with = "list")]
    pub match_paths: Vec<PathPattern>,
    /// Added to the task's own domains.
    #[serde(deserialize_with = "list")]
    pub required_review_domains: Vec<Domain>,
    #[serde(deserialize_with = "list")]
    pub waive_review_domains: Vec<Domain>,
    #[serde(deserialize_with = "list")]
    pub defer_review_domains: Vec<Domain>,
    /// A standing approval on the parent task counts for this one.
    pub inherit_from_parent: bool,
    /// The domains that can be inherited. With none, all can.
    #[serde(deserialize_with = "list")]
    pub inherit_review_domains: Vec<Domain>,
    #[serde(deserialize_with = "list")]
    pub no_inheritance_kinds: Vec<String>,
    #[serde(deserialize_with = "list")]
    pub no_inheritance_risk_levels: Vec<String>,
    #[serde(deserialize_with = "list")]
    pub no_inheritance_tags: Vec<String>,
    #[serde(deserialize_with = "list")]
    pub no_inheritance_paths: Vec<PathPattern>,
}

/// A kind of work with evidence gates of its own.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct WorkstreamProfile {
    /// What a task's `profile` may be, once any is configured.
    pub name: String,
    /// The kinds of task that its gates apply to. With none, all.
    #[serde(deserialize_with = "list")]
    pub task_kinds: Vec<String>,
    pub gates: Vec<WorkstreamGate>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct WorkstreamGate {
    pub name: String,
    /// Only `blocking`, the default, stops a task from closing.
    pub mode: Enforcement,
    pub description: Option<String>,
    /// Narrows the profile's kinds.
    #[serde(deserialize_with = "list")]
    pub task_kinds: Vec<String>,
    /// The `--artifact-type` that counts.
    pub evidence_type: Option<String>,
    /// At least 1.
    pub required_evidence_count: usize,
    /// Default `pass`.
    #[serde(deserialize_with = "list")]
    pub accepted_results: Vec<EvidenceResult>,
    /// The evidence must name an artifact, and `fairway check` must not have found it missing.
    pub artifact_required: bool,
    /// The evidence's notes must say "signoff", "sign-off" or "signed off", and not deny it.
    pub owner_signoff_required: bool,
    /// Older evidence does not count.
    pub expires_after: Option<Span>,
    /// A live window cannot enter this phase either, until evidence since its previous run meets the gate.
    pub before_phase: Option<Phase>,
}

impl WorkstreamGate {
    pub fn evidence_needs(&self) -> EvidenceNeeds {
        EvidenceNeeds {
            artifact_type: self.evidence_type.clone(),
            artifact: self.artifact_required,
            sign_off: self.owner_signoff_required,
        }
    }
}
