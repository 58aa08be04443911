//! What a project is called in the list, in its address and in its files' names.

use std::fmt;
use std::str::FromStr;

use fairway_model::{Error, Result, text};
use schemars::JsonSchema;
use serde::Serialize;

const LONGEST: usize = 48;

/// Lower-case letters, digits, `-` and `_`. It starts with a letter or a digit.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
pub struct ProjectName(String);

impl ProjectName {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The name that is nearest to `title` and then the same with a number, without end.
    pub fn candidates(title: &str) -> impl Iterator<Item = Self> {
        let words = title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mut stem = text::joined(words, "-").to_ascii_lowercase();
        stem.truncate(LONGEST - 8);
        let stem = if stem.is_empty() { "project".into() } else { stem };
        (1..).map(move |number| Self(if number == 1 { stem.clone() } else { format!("{stem}-{number}") }))
    }
}

impl FromStr for ProjectName {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self> {
        let name = typed.trim().to_ascii_lowercase();
        let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        if is_plain && name.starts_with(|c: char| c.is_ascii_alphanumeric()) && name.len() <= LONGEST {
            return Ok(Self(name));
        }
        Err(Error::usage(format!("\"{}\" cannot be a project's name", text::excerpt(typed, 60)))
            .hint(format!("use up to {LONGEST} letters, digits, - and _, and start with a letter or a digit")))
    }
}

impl fmt::Display for ProjectName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
