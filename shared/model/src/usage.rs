//! One measurement of a provider's usage on a task: counts, and never content.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Role, SessionId, Time};

vocabulary! {
    #[derive(Default)]
    pub enum UsageSource("source") {
        ProviderReported = "provider_reported",
        DerivedSnapshot = "derived_snapshot",
        Manual = "manual",
        #[default]
        Unknown = "unknown",
    }
}

vocabulary! {
    #[derive(Default)]
    pub enum Confidence("confidence") {
        Exact = "exact",
        Estimated = "estimated",
        #[default]
        Unknown = "unknown",
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Usage {
    pub provider: String,
    pub model: Option<String>,
    pub session_id: Option<SessionId>,
    pub external_session_id: Option<String>,
    pub role: Option<Role>,
    pub phase: Option<String>,
    pub source: UsageSource,
    pub confidence: Confidence,
    pub started_at: Option<Time>,
    pub completed_at: Option<Time>,
    pub started_token_snapshot: Option<u64>,
    pub completed_token_snapshot: Option<u64>,
    /// All input, cached or not.
    pub input_tokens: Option<u64>,
    pub cached_input_tokens: Option<u64>,
    pub uncached_input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub reasoning_tokens: Option<u64>,
    pub total_tokens: Option<u64>,
    pub elapsed_seconds: Option<f64>,
    pub metadata: BTreeMap<String, String>,
}

impl Usage {
    pub fn input(&self) -> Option<u64> {
        self.input_tokens
            .or(self.uncached_input_tokens.map(|uncached| uncached.saturating_add(self.cached().unwrap_or(0))))
    }

    pub fn cached(&self) -> Option<u64> {
        self.cached_input_tokens.or_else(|| self.input_tokens?.checked_sub(self.uncached_input_tokens?))
    }

    /// Output with its reasoning. Some providers count reasoning beside the output, which their total then shows.
    pub fn output(&self) -> Option<u64> {
        let (output, reasoning) = (self.output_tokens?, self.reasoning_tokens.unwrap_or(0));
        let both = output.saturating_add(reasoning);
        let adds_up =
            self.input().zip(self.total_tokens).is_some_and(|(input, total)| input.saturating_add(both) == total);
        Some(if adds_up || reasoning > output { both } else { output })
    }

    pub fn total(&self) -> Option<u64> {
        (self.total_tokens)
            .or_else(|| Some(self.input()?.saturating_add(self.output()?)))
            .or_else(|| self.completed_token_snapshot?.checked_sub(self.started_token_snapshot?))
    }
}
