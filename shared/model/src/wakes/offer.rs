//! Who has news that several could take.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{NewsKey, Party};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Offer {
    pub key: NewsKey,
    pub to: Party,
}
