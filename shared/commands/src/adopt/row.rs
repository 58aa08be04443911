//! One row of the Go database, read as our types.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use fairway_append::{RawRow, Table};
use fairway_model::git::Content;
use fairway_model::{Error, Result, Time, limits, text};
use serde::de::DeserializeOwned;

/// Values that were legal there and have no exact form here: one entry for each kind, with its first example.
#[derive(Default)]
pub(super) struct Adjustments(RefCell<BTreeMap<String, (usize, String)>>);

impl Adjustments {
    pub fn describe(self) -> impl Iterator<Item = String> {
        let describe = |(what, (count, first))| format!("{what} ({}, first {first})", text::counted(count, "time"));
        self.0.into_inner().into_iter().map(describe)
    }
}

pub(super) struct Row<'a> {
    pub raw: RawRow,
    pub adjustments: &'a Adjustments,
}

impl Row<'_> {
    pub fn table(&self) -> Table {
        self.raw.table
    }

    pub fn place(&self) -> String {
        format!("{} row {}", self.table(), self.raw.rowid)
    }

    /// The same row with other fields: those that one of its texts encodes.
    pub fn with_fields(&self, fields: impl IntoIterator<Item = (String, String)>) -> Self {
        let fields = fields.into_iter().filter(|(_, value)| !value.trim().is_empty()).collect();
        Self { raw: RawRow { fields, task: self.raw.task.clone(), ..self.raw }, adjustments: self.adjustments }
    }

    pub fn adjusted(&self, column: &str, what: &str, example: &str) {
        let first = || (0, format!("in row {}: {}", self.raw.rowid, text::excerpt(example, 100)));
        self.adjustments.0.borrow_mut().entry(format!("{}.{column}: {what}", self.table())).or_insert_with(first).0 +=
            1;
    }

    pub fn get(&self, column: &str) -> Option<&str> {
        self.raw.fields.get(column).map(String::as_str)
    }

    pub fn text(&self, column: &str) -> Option<String> {
        self.get(column).map(|text| self.within_limit(column, text))
    }

    fn within_limit(&self, column: &str, text: &str) -> String {
        if text.len() > limits::TEXT_BYTES {
            self.adjusted(column, "cut at the limit on a text's length", text);
        }
        text[..text.floor_char_boundary(limits::TEXT_BYTES)].into()
    }

    pub fn parsed<T: FromStr<Err: Display>>(&self, column: &str) -> Result<Option<T>> {
        let parse = |text: &str| text.trim().parse().map_err(|error| Error::refused(format!("{column}: {error}")));
        self.get(column).map(parse).transpose()
    }

    pub fn required<T: FromStr<Err: Display>>(&self, column: &str) -> Result<T> {
        self.parsed(column)?.ok_or_else(|| missing(column))
    }

    /// The Go Fairway takes any text for a name. What a name cannot hold here becomes a dash.
    pub fn name<T: FromStr>(&self, column: &str) -> Option<T> {
        self.get(column).and_then(|typed| self.as_name(column, typed))
    }

    pub fn required_name<T: FromStr>(&self, column: &str) -> Result<T> {
        self.name(column).ok_or_else(|| missing(column))
    }

    pub fn names<T: FromStr>(&self, column: &str) -> Result<Vec<T>> {
        Ok(self.texts(column)?.iter().filter_map(|typed| self.as_name(column, typed)).collect())
    }

    fn as_name<T: FromStr>(&self, column: &str, typed: &str) -> Option<T> {
        typed.parse().ok().or_else(|| {
            let name = respelled(typed);
            self.adjusted(column, "respelled as a name", &format!("\"{typed}\" is now {name}"));
            name.parse().ok()
        })
    }

    /// A time that a person typed, which may be free text.
    pub fn typed_time(&self, column: &str) -> Option<Time> {
        let typed = self.get(column)?;
        typed.parse().inspect_err(|_| self.adjusted(column, "left out, because it is not a time", typed)).ok()
    }

    /// A count or a number of seconds.
    pub fn amount(&self, column: &str) -> Result<Option<u64>> {
        let negative = |number: i64| self.adjusted(column, "left out, because it is negative", &number.to_string());
        Ok(self.parsed::<i64>(column)?.and_then(|number| number.try_into().inspect_err(|_| negative(number)).ok()))
    }

    /// A commit reaches wakes and commands, so text that is none must not pass for one.
    pub fn commit(&self, column: &str) -> Option<String> {
        let typed = self.get(column)?;
        let content =
            Content::typed(typed).inspect_err(|_| self.adjusted(column, "left out, because it is not a commit", typed));
        content.ok().map(|content| content.commit)
    }

    pub fn list<T: DeserializeOwned>(&self, column: &str) -> Result<Vec<T>> {
        let list: Option<Vec<T>> = serde_json::from_str(self.get(column).unwrap_or("null"))
            .map_err(|error| Error::refused(format!("{column} is not a JSON list: {error}")))?;
        Ok(list.unwrap_or_default())
    }

    pub fn texts(&self, column: &str) -> Result<Vec<String>> {
        let given = self.list::<String>(column)?.into_iter().filter(|text| !text.trim().is_empty());
        Ok(given.map(|text| self.within_limit(column, &text)).collect())
    }

    /// The JSON object in `json` as a row, with lists left as JSON.
    pub fn decoded(&self, column: &str, json: &str) -> Result<Self> {
        let object: BTreeMap<String, serde_json::Value> = serde_json::from_str(json)
            .map_err(|error| Error::refused(format!("{column} holds broken JSON: {error}")))?;
        let given = object.into_iter().filter(|(_, value)| !value.is_null());
        Ok(self
            .with_fields(given.map(|(key, value)| (key, value.as_str().map_or_else(|| value.to_string(), Into::into)))))
    }
}

fn missing(column: &str) -> Error {
    Error::refused(format!("{column} is empty"))
}

/// Valid as any of our names. Where letters are lost, a digest keeps different names apart.
fn respelled(typed: &str) -> String {
    let words = typed.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name = text::joined(words, "-");
    if typed.is_ascii() && (1..=64).contains(&name.len()) {
        return name;
    }
    format!("{name:.54}-{:.8}", text::digest(typed.trim())).trim_start_matches('-').into()
}
