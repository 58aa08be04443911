//! `[budget]`.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use super::prices::ModelPrice;
use crate::Role;
use crate::sessions::Agent;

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
    /// The tokens that all agents may use in one day, cached ones too. A day lasts 24 hours from its first usage.
    #[serde(deserialize_with = "tokens")]
    pub day_tokens: Option<u64>,
    /// What one day may cost, by `[[provider_model_prices]]`. Usage with no price stops it too.
    #[serde(deserialize_with = "amount")]
    pub day_cost: Option<f64>,
}

impl Budget {
    pub fn has_a_cost(&self) -> bool {
        self.task_cost.is_some() || self.day_cost.is_some()
    }

    pub fn is_set(&self) -> bool {
        self.has_a_cost() || self.task_tokens.is_some() || self.day_tokens.is_some()
    }
}

/// What is better found out in the evening than by a stop, or by none, at night.
pub(super) fn advice(budget: &Budget, roles: &[(&Role, Option<Agent>)], prices: &[ModelPrice]) -> Vec<String> {
    let is_priced = |agent: Agent| prices.iter().any(|price| price.provider.eq_ignore_ascii_case(agent.as_str()));
    let of_role = |&(role, agent): &(&Role, Option<Agent>)| match agent {
        None if budget.is_set() => Some(format!(
            "role \"{role}\" starts a command, whose tokens no budget sees unless it runs `fairway record usage`"
        )),
        Some(agent) if budget.has_a_cost() && !prices.is_empty() && !is_priced(agent) => {
            Some(format!("role \"{role}\" starts {agent}, which has no price, so its first turn will stop the budget"))
        }
        _ => None,
    };
    let no_prices =
        "[budget] limits cost, and there is no [[provider_model_prices]] entry, so the first turn will stop it";
    roles
        .iter()
        .filter_map(of_role)
        .chain((budget.has_a_cost() && prices.is_empty()).then(|| no_prices.into()))
        .collect()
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
