//! What goes into a column.

use fairway_model::{Error, Fact, Result};

use crate::explain::CHECK;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Int(i64),
    Text(Option<String>),
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Int(number)
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(Some(text))
    }
}

pub fn text(value: impl ToString) -> Value {
    Value::Text(Some(value.to_string()))
}

fn unreadable(error: serde_json::Error) -> Error {
    let damaged = || Error::refused(format!("the database holds an unreadable record: {error}")).hint(CHECK);
    crate::refuse_unknown_word(&error).err().unwrap_or_else(damaged)
}

pub fn decode<'a, T: serde::Deserialize<'a>>(json: &'a str) -> Result<T> {
    serde_json::from_str(json).map_err(unreadable)
}

/// Not generic, so the parser of every kind of fact is compiled once. Each copy adds 20 s to a release build.
#[inline(never)]
pub fn parse_fact(json: &str) -> serde_json::Result<Fact> {
    serde_json::from_str(json)
}

pub fn decode_fact(json: &str) -> Result<Fact> {
    parse_fact(json).map_err(unreadable)
}

pub fn encode(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("our types have only text keys")
}
