//! A block of our text in a file of the user's, between two marker lines.

use std::ops::Range;

use fairway_model::{Error, Result};

pub struct Markers {
    begin: &'static str,
    end: &'static str,
}

pub const MARKDOWN: Markers = Markers { begin: "<!-- fairway:begin -->", end: "<!-- fairway:end -->" };
pub const TOML: Markers = Markers { begin: "# fairway:begin", end: "# fairway:end" };

pub fn line_ending(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

impl Markers {
    /// Replaces the block where it stands, or adds it after a blank line.
    pub fn put(&self, text: &str, body: &str) -> Result<String> {
        let newline = line_ending(text);
        let block = format!("{}\n{body}{}\n", self.begin, self.end).replace('\n', newline);
        Ok(match self.find(text)? {
            Some(old) => [&text[..old.start], &block, &text[old.end..]].concat(),
            None if text.is_empty() => block,
            None if text.ends_with('\n') => [text, newline, &block].concat(),
            None => [text, newline, newline, &block].concat(),
        })
    }

    pub fn remove(&self, text: &str) -> Result<String> {
        let Some(block) = self.find(text)? else { return Ok(text.into()) };
        let (before, after) = (&text[..block.start], &text[block.end..]);
        let unspaced = before.strip_suffix(line_ending(text)).filter(|rest| rest.ends_with('\n'));
        Ok([unspaced.unwrap_or(before), after].concat())
    }

    /// Markers that do not pair up are refused: guessing where the block ends could delete the user's text.
    fn find(&self, text: &str) -> Result<Option<Range<usize>>> {
        let mut offset = 0;
        let lines = text.split_inclusive('\n').map(|line| {
            offset += line.len();
            (line.trim_end(), offset - line.len()..offset)
        });
        let markers: Vec<_> = lines.filter(|(line, _)| *line == self.begin || *line == self.end).collect();
        match markers.as_slice() {
            [] => Ok(None),
            [(begin, first), (end, last)] if (*begin, *end) == (self.begin, self.end) => {
                Ok(Some(first.start..last.end))
            }
            _ => {
                Err(Error::refused(format!("it must have one line `{}` and then one line `{}`", self.begin, self.end)))
            }
        }
    }
}
