//! One measurement of a provider's usage on a task: counts, and never content.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::spending::{Spend, Tokens};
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
    /// The input that was read from a cache.
    pub cached_input_tokens: Option<u64>,
    /// The input that was written to a cache.
    pub cache_write_input_tokens: Option<u64>,
    /// The part of that which is kept for an hour.
    pub cache_write_1h_input_tokens: Option<u64>,
    /// The input that was neither.
    pub uncached_input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub reasoning_tokens: Option<u64>,
    pub total_tokens: Option<u64>,
    pub elapsed_seconds: Option<f64>,
    pub metadata: BTreeMap<String, String>,
}

impl Usage {
    pub fn input(&self) -> Option<u64> {
        let through_a_cache = self.cached().unwrap_or(0).saturating_add(self.cache_write_input_tokens.unwrap_or(0));
        self.input_tokens.or(self.uncached_input_tokens.map(|uncached| uncached.saturating_add(through_a_cache)))
    }

    pub fn cached(&self) -> Option<u64> {
        let rest = || self.input_tokens?.checked_sub(self.uncached_input_tokens?);
        self.cached_input_tokens.or_else(|| rest()?.checked_sub(self.cache_write_input_tokens.unwrap_or(0)))
    }

    pub fn uncached(&self) -> Option<u64> {
        let (read, written) = (self.cached().unwrap_or(0), self.cache_write_input_tokens.unwrap_or(0));
        Some(self.input()?.saturating_sub(read).saturating_sub(written))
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

    /// With none, its input or its output is not known.
    fn tokens(&self) -> Option<Tokens> {
        Some(Tokens {
            input: self.uncached()?,
            cache_read: self.cached().unwrap_or(0),
            cache_write: self.cache_write_input_tokens.unwrap_or(0),
            cache_write_1h: self.cache_write_1h_input_tokens.unwrap_or(0),
            output: self.output()?,
            reasoning: self.reasoning_tokens.unwrap_or(0),
        })
    }

    /// What it counts for against a budget: as much as is known. With none, nothing is.
    pub fn spend(&self) -> Option<Spend> {
        let total = self.total().or(self.input()).or(self.output())?;
        let (provider, model) = (self.provider.to_lowercase(), self.model.as_deref().map(str::to_lowercase));
        Some(Spend { provider, model, tokens: self.tokens(), total })
    }
}

impl From<Tokens> for Usage {
    fn from(tokens: Tokens) -> Self {
        Self {
            input_tokens: Some(tokens.all_input()),
            cached_input_tokens: Some(tokens.cache_read),
            cache_write_input_tokens: Some(tokens.cache_write),
            cache_write_1h_input_tokens: Some(tokens.cache_write_1h),
            uncached_input_tokens: Some(tokens.input),
            output_tokens: Some(tokens.output),
            reasoning_tokens: Some(tokens.reasoning),
            ..Self::default()
        }
    }
}
