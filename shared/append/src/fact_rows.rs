//! A fact as it is stored.

use fairway_database::{Value, encode, text};
use fairway_model::{Fact, Result, limits};

pub(crate) fn fact_row(fact: &Fact, body: String) -> [Value; 5] {
    let session = Value::Text(fact.session.as_ref().map(ToString::to_string));
    [fact.seq.into(), fact.at.millis().into(), text(&fact.subject), session, body.into()]
}

/// A fact as it is stored, if it is within the limits.
pub(crate) fn checked_body(fact: &Fact) -> Result<String> {
    let body = encode(fact);
    if body.len() > limits::FACT_BYTES {
        return Err(fairway_model::text::too_large("all that this would record", limits::FACT_BYTES));
    }
    if body.len() > limits::TEXT_BYTES {
        refuse_long_text("text", &serde_json::to_value(fact).unwrap_or_default())?;
    }
    Ok(body)
}

fn refuse_long_text(key: &str, value: &serde_json::Value) -> Result<()> {
    use serde_json::Value::{Array, Object, String};
    match value {
        String(text) if text.len() > limits::TEXT_BYTES => Err(fairway_model::text::too_large(key, limits::TEXT_BYTES)),
        Array(items) => items.iter().try_for_each(|item| refuse_long_text(key, item)),
        Object(fields) => fields.iter().try_for_each(|(key, field)| refuse_long_text(key, field)),
        _ => Ok(()),
    }
}
