//! Counts the tokens in an agent's own records, from where the last reading stopped.

mod claude;
mod codex;
mod gemini;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use fairway_model::sessions::Agent;
use fairway_model::spending::{Meter, ModelCall, Place, Tokens};
use fairway_model::{Time, text};
use serde_json::Value;

const LONGEST_MODEL_NAME: usize = 100;

/// The files in which an agent keeps one thread and its subagents.
#[derive(Debug, Clone)]
pub struct TokenRecords {
    pub agent: Agent,
    pub thread: String,
    pub transcript: PathBuf,
}

/// What the records have gained.
#[derive(Debug, Default)]
pub struct Gain {
    pub calls: Vec<ModelCall>,
    pub bytes: u64,
}

/// A file, and the name that its place is kept under.
type Source = (String, PathBuf);

impl TokenRecords {
    fn sources(&self, meter: &Meter) -> Vec<Source> {
        match self.agent {
            Agent::Claude => claude::sources(&self.transcript),
            Agent::Codex => codex::known_sources(&self.transcript, meter),
            Agent::Gemini => gemini::sources(&self.transcript, &self.thread),
        }
    }

    /// It grows when there is more to read, and opens no file.
    pub fn length(&self, meter: &Meter) -> u64 {
        self.sources(meter).iter().map(|(_, path)| length_of(path)).sum()
    }

    /// Moves `meter` to the end of the records. What cannot be read now is left for the next time.
    pub fn read(&self, meter: &mut Meter) -> Gain {
        let (sources, began, mut gain) = (self.sources(meter), Time::system(), Gain::default());
        match self.agent {
            Agent::Claude => claude::read(&sources, &self.thread, meter, &mut gain),
            Agent::Codex => {
                let newer = codex::new_sources(&self.transcript, &self.thread, meter);
                sources.iter().chain(&newer).for_each(|source| codex::read(source, meter, &mut gain));
            }
            Agent::Gemini => sources.iter().for_each(|source| gemini::read(source, meter, &mut gain)),
        }
        meter.read_at = began;
        gain.calls.sort_by_key(|call| call.at);
        gain
    }
}

/// Opening anything but a plain file could block, and such a thing has no length.
fn length_of(path: &Path) -> u64 {
    path.metadata().ok().filter(|file| file.is_file()).map_or(0, |file| file.len())
}

/// Visits each new, whole line that holds one of `words`. Most lines hold none, and are not parsed.
fn each_new_line(
    (name, path): &Source,
    words: &[&str],
    meter: &mut Meter,
    gain: &mut Gain,
    mut visit: impl FnMut(&Value, &mut Place, &mut Vec<ModelCall>),
) {
    let length = length_of(path);
    if length == 0 {
        return;
    }
    let place = meter.places.entry(name.clone()).or_insert_with(|| Place { at: meter.since, ..Place::default() });
    if length < place.offset {
        // It was written anew. Times tell what is counted already.
        (place.offset, place.at) = (0, place.at + fairway_model::Span::from_millis(1));
    }
    let opened = || File::open(path).and_then(|mut file| file.seek(SeekFrom::Start(place.offset)).map(|_| file)).ok();
    let Some(file) = (place.offset < length).then(opened).flatten() else { return };
    let (mut lines, mut line) = (BufReader::with_capacity(64 << 10, file), Vec::new());
    while lines.read_until(b'\n', &mut line).is_ok() && line.ends_with(b"\n") {
        place.offset += line.len() as u64;
        gain.bytes += line.len() as u64;
        let text = String::from_utf8_lossy(&line);
        if words.iter().any(|word| text.contains(word))
            && let Ok(record) = serde_json::from_str(&without_lone_surrogates(text.trim_start_matches('\u{feff}')))
        {
            visit(&record, place, &mut gain.calls);
        }
        line.clear();
    }
}

/// JavaScript writes half a character where it has cut a text, and a parser refuses that. No text is read here.
fn without_lone_surrogates(line: &str) -> String {
    line.replace("\\ud", "\\u0").replace("\\uD", "\\u0")
}

/// What `call` adds, given that an answer is written again as it grows, and that old ones are copied.
fn count_once(place: &mut Place, id: &Value, call: ModelCall) -> Option<ModelCall> {
    let id = text::digest(id.as_str()?)[..12].to_owned();
    let before = match &place.last {
        Some((last, counted)) if *last == id => *counted,
        _ if call.at < place.at => return None,
        _ => Tokens::default(),
    };
    let tokens = call.tokens.beyond(before);
    (place.at, place.last) = (place.at.max(call.at), Some((id, before.plus(tokens))));
    (tokens.total() > 0).then_some(ModelCall { tokens, ..call })
}

fn count(number: &Value) -> u64 {
    number.as_u64().unwrap_or(0)
}

fn time(stamp: &Value) -> Option<Time> {
    stamp.as_str()?.parse().ok()
}

/// A name is all the text that is kept of the records, so anything else in its place is left out.
fn model_name(name: &str) -> Option<String> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-:/@+".contains(c);
    (!name.is_empty() && name.len() <= LONGEST_MODEL_NAME && name.chars().all(is_plain)).then(|| name.into())
}

fn source(path: PathBuf) -> Source {
    (path.file_stem().unwrap_or_default().to_string_lossy().into(), path)
}

/// The record files in a folder and below it.
fn records_under(folder: &Path) -> Vec<PathBuf> {
    let found = |entry: std::fs::DirEntry| match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
        true => records_under(&entry.path()),
        false => Vec::from_iter(Some(entry.path()).filter(|path| is_record(path))),
    };
    folder.read_dir().into_iter().flatten().flatten().flat_map(found).collect()
}

fn is_record(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "jsonl")
}
