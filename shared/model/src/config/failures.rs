//! `[[failure_rules]]`.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use crate::failures::FailureClass;

/// Words that put a failure in a class. These rules are tried in order, before the built-in ones.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct FailureRule {
    /// `unclassified` keeps the built-in rules off such a failure.
    pub class: FailureClass,
    /// Phrases, of which one must be on a line, as whole words in any case. `*` stands for up to six words.
    #[serde(deserialize_with = "phrases")]
    pub words: Vec<String>,
}

fn phrases<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let phrases: Vec<String> = crate::text::lenient::list(deserializer)?;
    match !phrases.is_empty() && phrases.iter().all(|phrase| phrase.contains(char::is_alphanumeric)) {
        true => Ok(phrases),
        false => Err(serde::de::Error::custom("a failure rule needs phrases, each with at least one word")),
    }
}
