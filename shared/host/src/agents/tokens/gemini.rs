//! Gemini CLI writes an answer again, whole, each time that one of its tool calls moves on.

use std::path::Path;

use fairway_model::spending::{Meter, ModelCall, Tokens};
use serde_json::Value;

use super::{Gain, Source, count, count_once, each_new_line, is_record, model_name, records_under, source, time};

/// How much of a thread's id is in the names of its chat files.
const ID_IN_NAME: usize = 8;

/// A thread can go on in a new file, and as it resumes its hook names one that is never used.
pub fn sources(transcript: &Path, thread: &str) -> Vec<Source> {
    let Some(chats) = transcript.parent() else { return Vec::new() };
    let ending = format!("-{}.jsonl", thread.get(..ID_IN_NAME).unwrap_or(thread));
    let others = chats.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let others =
        others.filter(|path| is_record(path) && path != transcript && path.to_string_lossy().ends_with(&ending));
    [transcript.into()].into_iter().chain(others).chain(records_under(&chats.join(thread))).map(source).collect()
}

pub fn read(source: &Source, meter: &mut Meter, gain: &mut Gain) {
    each_new_line(source, &["\"tokens\"", "\"startTime\""], meter, gain, |line, place, calls| {
        // What is older than its file was copied from another.
        place.at = place.at.max(time(&line["startTime"]).unwrap_or_default());
        calls.extend(answer(line).and_then(|call| count_once(place, &line["id"], call)));
    });
}

fn answer(line: &Value) -> Option<ModelCall> {
    let used = &line["tokens"];
    let (cache_read, reasoning) = (count(&used["cached"]), count(&used["thoughts"]));
    let tokens = Tokens {
        input: count(&used["input"]).saturating_sub(cache_read).saturating_add(count(&used["tool"])),
        cache_read,
        output: count(&used["output"]).saturating_add(reasoning),
        reasoning,
        ..Tokens::default()
    };
    let call = ModelCall { at: time(&line["timestamp"])?, model: line["model"].as_str().and_then(model_name), tokens };
    (line["type"] == "gemini" && tokens.total() > 0).then_some(call)
}
