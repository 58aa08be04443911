//! Estimated cost, from today's `[[provider_model_prices]]`.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use super::Usage;
use crate::config::Config;

/// What a model costs per million tokens, in one currency of your choice.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct ModelPrice {
    pub provider: String,
    /// Without one, or with `*`, every model of the provider that has no entry of its own.
    pub model: Option<String>,
    #[serde(default, deserialize_with = "rate")]
    pub input_per_million: Option<f64>,
    /// Default: the input price.
    #[serde(default, deserialize_with = "rate")]
    pub cached_input_per_million: Option<f64>,
    #[serde(default, deserialize_with = "rate")]
    pub output_per_million: Option<f64>,
    /// Default: the output price.
    #[serde(default, deserialize_with = "rate")]
    pub reasoning_per_million: Option<f64>,
    /// For usage whose input and output cannot be priced apart.
    #[serde(default, deserialize_with = "rate")]
    pub total_per_million: Option<f64>,
}

fn rate<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<f64>, D::Error> {
    match f64::deserialize(deserializer)? {
        rate if rate.is_finite() && rate >= 0.0 => Ok(Some(rate)),
        _ => Err(serde::de::Error::custom("a price must be zero or more")),
    }
}

impl ModelPrice {
    fn by_parts(&self, usage: &Usage) -> Option<f64> {
        let (input_rate, output_rate) = (self.input_per_million?, self.output_per_million?);
        let (cached, reasoning) = (usage.cached().unwrap_or(0), usage.reasoning_tokens.unwrap_or(0));
        let parts = [
            (usage.input()?.saturating_sub(cached), input_rate),
            (cached, self.cached_input_per_million.unwrap_or(input_rate)),
            (usage.output()?.saturating_sub(reasoning), output_rate),
            (reasoning, self.reasoning_per_million.unwrap_or(output_rate)),
        ];
        Some(parts.into_iter().map(|(tokens, rate)| tokens as f64 * rate).sum())
    }
}

impl Usage {
    /// `None` when a count or a price is missing.
    pub fn estimated_cost(&self, config: &Config) -> Option<f64> {
        let of_provider =
            || config.provider_model_prices.iter().filter(|price| price.provider.eq_ignore_ascii_case(&self.provider));
        let own = |price: &&ModelPrice| {
            price.model.as_ref().zip(self.model.as_ref()).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b))
        };
        let general = |price: &&ModelPrice| matches!(price.model.as_deref(), None | Some("" | "*"));
        let price = of_provider().find(own).or_else(|| of_provider().find(general))?;
        let millionths = price.by_parts(self).or_else(|| Some(self.total()? as f64 * price.total_per_million?))?;
        Some(millionths / 1e6)
    }
}
