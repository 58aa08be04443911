//! JSON records, parsed one at a time so that a large file is never held as a tree.

use fairway_model::{Error, Result, limits};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::fields::Field;
use super::lines::Lines;
use super::words::{moment, squashed};
use super::{Item, Remarks, Said};

pub(super) type Record = Map<String, Value>;

pub(super) fn parsed<'s, T: Deserialize<'s>>(source: &'s str) -> Result<T> {
    serde_json::from_str(source).map_err(|error| unreadable(source, &error))
}

fn unreadable(source: &str, error: &serde_json::Error) -> Error {
    match source.lines().position(|line| line.starts_with("<<<<<<<")) {
        Some(line) => Error::refused(format!("line {}: it has a merge conflict", line + 1)).hint("resolve that first"),
        None => Error::refused(format!("it is not valid JSON: {error}")),
    }
}

/// The items of a list, or the values of a file that has one to a line.
pub(super) fn values(source: &str) -> Result<Vec<&RawValue>> {
    let mut values = Vec::new();
    for value in serde_json::Deserializer::from_str(source).into_iter::<&RawValue>() {
        match value.map_err(|error| unreadable(source, &error))? {
            list if list.get().starts_with('[') => values.extend(parsed::<Vec<&RawValue>>(list.get())?),
            one => values.push(one),
        }
    }
    if values.len() > limits::TASKS { Err(limits::too_many_tasks()) } else { Ok(values) }
}

/// Gives each record of `source` that is not blank, with its place.
pub(super) fn each_record(source: &str, mut visit: impl FnMut(String, Record)) -> Result<()> {
    let mut lines = Lines::of(source);
    for value in values(source)? {
        let place = lines.place(value.get().as_ptr().addr() - source.as_ptr().addr());
        let record = record(value).map_err(|error| error.at(&place))?;
        if record.values().any(|value| !texts(value).is_empty()) {
            visit(place, record);
        }
    }
    Ok(())
}

pub(super) fn record(value: &RawValue) -> Result<Record> {
    let record = serde_json::from_str::<Option<Record>>(value.get());
    record.map(Option::unwrap_or_default).map_err(|error| Error::refused(format!("this is not a task: {error}")))
}

/// Takes a field out of a record, however its name is spelled. `name` is in lower case, with no separators.
pub(super) fn remove(record: &mut Record, name: &str) -> Value {
    let key = record.keys().find(|key| squashed(key) == name).cloned();
    key.and_then(|key| record.shift_remove(&key)).unwrap_or_default()
}

/// A list, one value, or GitHub's `{"nodes": [...]}`.
pub(super) fn list(value: Value) -> Vec<Value> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items,
        Value::Object(mut fields) if fields.contains_key("nodes") => list(remove(&mut fields, "nodes")),
        one => vec![one],
    }
}

/// A label, a person or a milestone is known by its name.
pub(super) fn texts(value: &Value) -> Vec<String> {
    match value {
        Value::Null | Value::Bool(false) => Vec::new(),
        Value::String(text) if text.trim().is_empty() => Vec::new(),
        Value::String(text) => vec![text.clone()],
        Value::Number(number) if number.is_f64() => Vec::from_iter(number.as_f64().map(|number| number.to_string())),
        Value::Bool(true) | Value::Number(_) => vec![value.to_string()],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(fields) => match ["login", "name", "title"].iter().find_map(|key| fields.get(*key)) {
            Some(name) => texts(name),
            None => Vec::from_iter(fields.values().any(|field| !texts(field).is_empty()).then(|| value.to_string())),
        },
    }
}

pub(super) fn text(value: &Value) -> Option<String> {
    texts(value).into_iter().next()
}

/// Takes whatever a reader has left in the record.
pub(super) fn take_rest(item: &mut Item, record: Record, remarks: &mut Remarks) {
    let fields = Field::all_of(record.keys().map(String::as_str));
    for ((name, value), field) in record.into_iter().zip(fields) {
        match field {
            Field::Comment => item.comments.extend(list(value).into_iter().filter_map(comment)),
            Field::Unknown if !texts(&value).is_empty() => remarks.leave(&name),
            _ => texts(&value).iter().for_each(|text| item.take(field, &name, text, remarks)),
        }
    }
}

pub(super) fn comment(value: Value) -> Option<Said> {
    match value {
        Value::String(text) => Some(Said { text, ..Said::default() }),
        Value::Object(mut fields) => {
            let mut first = |names: &[&str]| names.iter().find_map(|name| text(&remove(&mut fields, name)));
            let at = first(&["createdat", "created", "writtenat", "date"]).and_then(|time| moment(&time));
            Some(Said { author: first(&["author", "user", "by"]), at, text: first(&["text", "body", "comment"])? })
        }
        _ => None,
    }
}
