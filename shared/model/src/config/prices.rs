//! `[[provider_model_prices]]`.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

/// What a model costs per million tokens, in the `currency` of `[fairway]`.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct ModelPrice {
    pub provider: String,
    /// Without one, or with `*`, every model of the provider that has no entry of its own.
    pub model: Option<String>,
    #[serde(default, deserialize_with = "rate")]
    pub input_per_million: Option<f64>,
    /// For input that is read from a cache. Default: the input price.
    #[serde(default, deserialize_with = "rate")]
    pub cached_input_per_million: Option<f64>,
    /// For input that is written to a cache. It has no default, since it can cost more than other input.
    #[serde(default, deserialize_with = "rate")]
    pub cache_write_per_million: Option<f64>,
    /// For input that is written to a cache for an hour. It has no default, since it costs more again.
    #[serde(default, deserialize_with = "rate")]
    pub cache_write_1h_per_million: Option<f64>,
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
