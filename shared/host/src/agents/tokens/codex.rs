//! Codex writes a record for each answer. A subagent has a rollout of its own, which names the first thread.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Component, Path};

use fairway_model::spending::{Meter, ModelCall, Tokens};
use fairway_model::{Span, Time};
use serde_json::Value;

use super::{Gain, Source, count, each_new_line, is_record, length_of, model_name, source, time};

/// Rollouts lie in folders by year, month and day.
const DEPTH: usize = 3;
/// A file's time is coarse, and a rollout is empty for a moment.
const SLACK: Span = Span::seconds(5);

fn root_of(transcript: &Path) -> Option<&Path> {
    transcript.ancestors().nth(DEPTH + 1)
}

/// The transcript, and the subagents' rollouts that were read before. Those are kept by their paths from the root.
pub fn known_sources(transcript: &Path, meter: &Meter) -> Vec<Source> {
    let is_below = |name: &&String| {
        name.contains('/') && Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
    };
    let known = meter.places.keys().filter(is_below);
    let known = known.filter_map(|name| Some((name.clone(), root_of(transcript)?.join(name))));
    [source(transcript.into())].into_iter().chain(known.filter(|(_, path)| path != transcript)).collect()
}

/// The rollouts of subagents that have begun since the last reading.
pub fn new_sources(transcript: &Path, thread: &str, meter: &Meter) -> Vec<Source> {
    let (Some(root), since) = (root_of(transcript), meter.read_at.max(meter.since) - SLACK) else { return Vec::new() };
    // The folders go by local time.
    let first_day = (since - Span::hours(24)).utc().format("%Y/%m/%d").to_string();
    let mut names = vec![String::new()];
    for depth in 0..=DEPTH {
        let entries = |folder: &String| {
            let entries = root.join(folder).read_dir().into_iter().flatten().flatten();
            entries.map(|entry| Path::new(folder).join(entry.file_name()).display().to_string()).collect::<Vec<_>>()
        };
        let is_recent = |name: &String| {
            depth == DEPTH
                || name.starts_with(|c: char| c.is_ascii_digit()) && first_day.get(..name.len()) <= Some(name)
        };
        names = names.iter().flat_map(entries).filter(is_recent).collect();
    }
    let is_new = |(name, path): &Source| {
        let is_known = meter.places.contains_key(name) || meter.places.contains_key(&source(path.clone()).0);
        !is_known && path != transcript && is_record(path) && changed_at(path) >= Some(since)
    };
    let sources = names.into_iter().map(|name| (name.clone(), root.join(name)));
    sources.filter(is_new).filter(|(_, path)| first_thread_of(path).as_deref() == Some(thread)).collect()
}

fn changed_at(path: &Path) -> Option<Time> {
    let since_1970 = path.metadata().ok()?.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?;
    Some(Time::from_millis(since_1970.as_millis().try_into().ok()?))
}

fn first_thread_of(rollout: &Path) -> Option<String> {
    let file = (length_of(rollout) > 0).then(|| File::open(rollout).ok())??;
    let first: Value = serde_json::from_str(&BufReader::new(file).lines().next()?.ok()?).ok()?;
    first["payload"]["session_id"].as_str().map(Into::into)
}

pub fn read(source: &Source, meter: &mut Meter, gain: &mut Gain) {
    let (since, offset) = (meter.since, meter.places.get(&source.0).map_or(0, |place| place.offset));
    let is_rewritten = length_of(&source.1) < offset;
    each_new_line(source, &["\"token_usage_record\""], meter, gain, |line, place, calls| {
        // A fork can begin with the records of the thread that it came from.
        let is_own = line["payload"]["thread_id"].as_str().is_some_and(|thread| source.0.contains(thread));
        let from = if is_rewritten { place.at } else { since };
        if let Some(call) = answer(line).filter(|call| is_own && call.at >= from) {
            place.at = place.at.max(call.at);
            calls.push(call);
        }
    });
}

fn answer(line: &Value) -> Option<ModelCall> {
    let (record, usage) = (&line["payload"], &line["payload"]["usage"]);
    let (cache_read, cache_write) = (count(&usage["cached_input_tokens"]), count(&usage["cache_write_input_tokens"]));
    let tokens = Tokens {
        input: count(&usage["input_tokens"]).saturating_sub(cache_read).saturating_sub(cache_write),
        cache_read,
        cache_write,
        cache_write_1h: 0,
        output: count(&usage["output_tokens"]),
        reasoning: count(&usage["reasoning_output_tokens"]),
    };
    let call =
        ModelCall { at: time(&line["timestamp"])?, model: record["model"].as_str().and_then(model_name), tokens };
    (line["type"] == "token_usage_record" && tokens.total() > 0).then_some(call)
}
