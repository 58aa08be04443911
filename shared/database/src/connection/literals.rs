//! Writes values into the text of a statement, for Postgres.
//!
//! A bound parameter costs a round trip to prepare, allows one statement to a message, and leaves a prepared statement
//! on a pooler's connection.

use fairway_model::{Error, Result};

use super::Value;

/// Dollar quoting has no escapes, so no setting of the server changes where the text ends or what it means.
pub(super) fn quoted(text: &str) -> String {
    let run = |after_dollar: &str| after_dollar.bytes().take_while(|&byte| byte == b'v').count();
    let tag = "v".repeat(1 + text.split('$').skip(1).map(run).max().unwrap_or(0));
    format!("${tag}${text}${tag}$")
}

pub(super) fn literal(value: &Value) -> String {
    match value {
        Value::Int(number) => format!("'{number}'::BIGINT"),
        Value::Text(None) => "NULL::TEXT".into(),
        Value::Text(Some(text)) => quoted(text) + "::TEXT",
    }
}

/// Puts each value, as `write` gives it, in the place of its `$1`. `sql` itself must hold nobody's text.
pub(super) fn inlined(sql: &str, values: &[Value], write: impl Fn(&Value) -> String) -> Result<String> {
    if values.iter().any(|value| matches!(value, Value::Text(Some(text)) if text.contains('\0'))) {
        return Err(Error::usage("Postgres cannot take text that holds a NUL character"));
    }
    let mut parts = sql.split('$');
    let mut statement = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (number, rest) = part.split_at(part.bytes().take_while(u8::is_ascii_digit).count());
        match number.parse::<usize>() {
            Ok(number) => statement.extend([" ", &write(&values[number - 1]), rest]),
            Err(_) => statement.extend(["$", rest]),
        }
    }
    Ok(statement)
}
