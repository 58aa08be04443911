//! What an import left out or had to change, told once for each kind.

use std::collections::BTreeMap;
use std::fmt::Display;

use fairway_model::text;

const EXAMPLES: usize = 10;
const FIELDS_NAMED: usize = 80;

#[derive(Debug, Default)]
pub struct Remarks {
    lines: Vec<String>,
    /// Each kind, with how often it came up and the first cases.
    kinds: BTreeMap<String, (usize, Vec<String>)>,
    /// Fields that have no place here, each with the number of values.
    left: BTreeMap<String, usize>,
}

impl Remarks {
    /// For what must be told each time.
    pub fn say(&mut self, line: impl Into<String>) {
        self.lines.push(line.into());
    }

    pub fn note(&mut self, kind: impl Into<String>, case: impl Display) {
        let (count, cases) = self.kinds.entry(kind.into()).or_default();
        *count += 1;
        if cases.len() < EXAMPLES {
            cases.push(text::excerpt(&case.to_string(), 100));
        }
    }

    pub fn leave(&mut self, field: &str) {
        *self.left.entry(text::excerpt(field.trim(), 60)).or_default() += 1;
    }

    pub fn into_lines(self) -> Vec<String> {
        let kinds = self.kinds.into_iter().map(|(kind, (count, cases))| match count - cases.len() {
            0 => format!("{kind}: {}", text::listed(cases)),
            rest => format!("{kind}: {} and {rest} more", text::listed(cases)),
        });
        let left: Vec<_> = self.left.into_iter().map(|(field, count)| format!("{field} ({count})")).collect();
        let left = (!left.is_empty()).then(|| format!("fields left out: {}", text::abridged(&left, FIELDS_NAMED)));
        self.lines.into_iter().chain(kinds).chain(left).collect()
    }
}
