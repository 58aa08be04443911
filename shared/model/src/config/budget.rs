//! `[budget]`.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

/// Once a limit is reached, no agent is started or woken, and a person is told. No turn is cut short.
// A mistyped key would otherwise be only a warning, and the night would run with no limit.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    /// The tokens that one task may use, cached ones too.
    #[serde(deserialize_with = "tokens")]
    pub task_tokens: Option<u64>,
    /// What one task may cost, by `[[provider_model_prices]]`. Usage with no price stops it too.
    #[serde(deserialize_with = "amount")]
    pub task_cost: Option<f64>,
    /// The tokens that all agents may use in one day in UTC, cached ones too.
    #[serde(deserialize_with = "tokens")]
    pub day_tokens: Option<u64>,
    /// What one day in UTC may cost, by `[[provider_model_prices]]`. Usage with no price stops it too.
    #[serde(deserialize_with = "amount")]
    pub day_cost: Option<f64>,
}

/// Zero could mean no limit, or no work.
const NOT_A_BUDGET: &str = "a budget must be more than zero; for no limit, leave the key out";

fn tokens<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u64>, D::Error> {
    match u64::deserialize(deserializer)? {
        0 => Err(serde::de::Error::custom(NOT_A_BUDGET)),
        tokens => Ok(Some(tokens)),
    }
}

fn amount<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<f64>, D::Error> {
    match f64::deserialize(deserializer)? {
        amount if amount.is_finite() && amount > 0.0 => Ok(Some(amount)),
        _ => Err(serde::de::Error::custom(NOT_A_BUDGET)),
    }
}
