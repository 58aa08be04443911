//! Text on its way in from people, and on its way out to them.

pub mod credentials;
pub mod lenient;
#[macro_use]
mod vocabulary;
pub mod words;

use std::borrow::Cow;
use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::{Error, Result};

pub use vocabulary::pick;

/// Reads UTF-8 text without its byte-order mark, never holding more than `limit` bytes of it.
fn read_bounded(source: impl Read, limit: usize, name: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    source.take(limit as u64 + 1).read_to_end(&mut bytes).map_err(|error| Error::file("read", name, &error))?;
    if bytes.len() > limit {
        return Err(too_large(name.display(), limit));
    }
    let mut text = String::from_utf8(bytes).map_err(|error| {
        let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|&byte| byte == b'\n').count();
        Error::refused(format!("{} is not UTF-8 text, at line {line}", name.display())).hint("save it as UTF-8")
    })?;
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Ok(text)
}

/// Reads a file, or standard input for `-`.
pub fn read_file(path: &Path, limit: usize) -> Result<String> {
    if path == Path::new("-") {
        return read_bounded(std::io::stdin().lock(), limit, Path::new("standard input"));
    }
    let file = File::open(path).map_err(|error| Error::file("read", path, &error))?;
    if file.metadata().is_ok_and(|metadata| metadata.len() > limit as u64) {
        return Err(too_large(path.display(), limit));
    }
    read_bounded(file, limit, path)
}

pub fn too_large(what: impl Display, limit: usize) -> Error {
    let size = if limit >= 1 << 20 { format!("{} MiB", limit >> 20) } else { format!("{} KiB", limit >> 10) };
    Error::refused(format!("{what} is larger than the limit of {size}"))
        .hint("split it, or keep the bulk in a file and record its path")
}

fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}')
}

/// Stored text as one line that cannot drive a terminal or reorder what is around it.
pub fn one_line(text: &str) -> Cow<'_, str> {
    let is_plain = text.bytes().fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~'));
    if is_plain || !text.contains(is_unsafe) {
        return Cow::Borrowed(text);
    }
    let harmless = |c: char| if c.is_whitespace() { ' ' } else { char::REPLACEMENT_CHARACTER };
    text.chars().map(|c| if is_unsafe(c) { harmless(c) } else { c }).collect()
}

/// Like [`one_line`], keeping the line breaks.
pub fn printable(text: &str) -> String {
    text.lines().map(one_line).collect::<Vec<_>>().join("\n")
}

/// Stored text with a mark before each line, so that none of it can pass for Fairway's own words.
pub fn blockquote(text: &str, indent: &str) -> String {
    joined(text.lines().map(|line| format!("{indent}> {}", one_line(&line.replace('\t', "    ")))), "\n")
}

/// One line of at most `characters`, with an ellipsis where it was cut.
pub fn excerpt(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", one_line(&text[..end])),
        None => one_line(text).into_owned(),
    }
}

pub fn joined<T: Display>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

pub fn listed<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    joined(items, ", ")
}

/// The first `most` items, and a count of the rest.
pub fn abridged<T: Display>(items: &[T], most: usize) -> String {
    match items.len().saturating_sub(most) {
        0 => listed(items),
        rest => format!("{} and {rest} more", listed(&items[..most])),
    }
}

/// "1 task", "2 tasks".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Up to three candidates that look like `typed`, closest first.
pub fn nearest<T: AsRef<str>>(typed: &str, candidates: impl IntoIterator<Item = T>) -> Vec<T> {
    let typed = excerpt(typed, 128).to_lowercase();
    let mut scored: Vec<_> = candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&typed, &candidate.as_ref().to_lowercase()), candidate))
        .filter(|(score, _)| *score > 0.75)
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().take(3).map(|(_, candidate)| candidate).collect()
}

/// "did you mean a or b?", or `otherwise` when nothing is close.
pub fn suggestion<T: AsRef<str>>(typed: &str, candidates: impl IntoIterator<Item = T>, otherwise: &str) -> String {
    match nearest(typed, candidates).as_slice() {
        [] => otherwise.to_owned(),
        close => format!("did you mean {}?", joined(close.iter().map(AsRef::as_ref), " or ")),
    }
}

/// SHA-256, in hexadecimal.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Rows as CSV, with any cell that a spreadsheet would run as a formula turned into text.
pub fn csv<Row: IntoIterator<Item: AsRef<str>>>(rows: impl IntoIterator<Item = Row>) -> String {
    let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
    for row in rows {
        let cells = row.into_iter().map(|cell| {
            let cell = printable(cell.as_ref());
            if cell.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{cell}") } else { cell }
        });
        writer.write_record(cells).expect("writing to memory cannot fail");
    }
    String::from_utf8(writer.into_inner().expect("writing to memory cannot fail")).expect("every cell was text")
}

/// One line that Markdown shows as it is, even in a table. An underscore inside a word means nothing there.
pub fn markdown(text: &str) -> String {
    let line: Vec<char> = one_line(text).chars().collect();
    let is_letter = |place: Option<usize>| place.and_then(|place| line.get(place)).is_some_and(|c| c.is_alphanumeric());
    let escaped = line.iter().enumerate().flat_map(|(place, &c)| {
        let in_word = is_letter(place.checked_sub(1)) && is_letter(Some(place + 1));
        let special = "\\`*[]<>|~&#$".contains(c) || c == '_' && !in_word;
        special.then_some('\\').into_iter().chain([c])
    });
    escaped.collect()
}

/// Text that says something: `None` for an absent or blank value.
pub fn given(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.trim().is_empty())
}

/// Refuses a blank value for a flag that must say something.
pub fn required(text: &str, flag: &str) -> Result<()> {
    if text.trim().is_empty() { Err(Error::usage(format!("{flag} cannot be empty"))) } else { Ok(()) }
}
