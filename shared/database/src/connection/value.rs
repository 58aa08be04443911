//! What goes into a column.

use fairway_model::{Error, Result};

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

pub fn decode<'a, T: serde::Deserialize<'a>>(json: &'a str) -> Result<T> {
    serde_json::from_str(json).or_else(|error| {
        crate::refuse_unknown_word(&error)?;
        Err(Error::refused(format!("the database holds an unreadable record: {error}")).hint(CHECK))
    })
}

pub fn encode(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("our types have only text keys")
}
