//! Claude Code writes a line for each block of an answer, and its running totals when it exits.

use std::collections::BTreeMap;
use std::path::Path;

use fairway_model::spending::{Meter, ModelCall, RunningTotals, Tokens};
use fairway_model::{Span, Time};
use serde_json::Value;

use super::{Gain, Source, count, count_once, each_new_line, model_name, records_under, source, time};

/// How long before its first hook a process can have started. Totals that began earlier are another thread's.
const SLOWEST_START: Span = Span::seconds(120);

type ByModel = BTreeMap<String, Tokens>;

/// The transcript comes first, so that totals are never read ahead of the subagents' lines that they hold.
pub fn sources(transcript: &Path) -> Vec<Source> {
    let subagents = records_under(&transcript.with_extension("").join("subagents"));
    [transcript.into()].into_iter().chain(subagents).map(source).collect()
}

pub fn read(sources: &[Source], thread: &str, meter: &mut Meter, gain: &mut Gain) {
    let (mut totals, since, mut stated) = (std::mem::take(&mut meter.totals), meter.since, ByModel::new());
    // What the transcript shows after its last totals is no part of them.
    let mut later = ByModel::new();
    for (place_in_list, source) in sources.iter().enumerate() {
        each_new_line(source, &["\"usage\"", "\"cost-state\""], meter, gain, |line, place, calls| {
            if line["type"] == "cost-state" {
                add_all(&mut totals.counted, std::mem::take(&mut later));
                return take_totals(line, since, &mut totals, &mut stated);
            }
            let Some(call) = answer(line).filter(|_| !opens_a_subagent(line)) else { return };
            if call.at < since || is_copied(line, thread) {
                totals.inherited |= totals.stated.is_empty() || call.at < since;
            } else if let Some(call) = count_once(place, &line["message"]["id"], call) {
                let sums = if place_in_list == 0 { &mut later } else { &mut totals.counted };
                add(sums, call.model.as_deref().unwrap_or_default(), call.tokens);
                calls.push(call);
            }
        });
    }
    let at = meter.places.values().map(|place| place.at).max().unwrap_or(since);
    let unseen = settle(&mut totals.counted, stated).into_iter();
    gain.calls.extend(unseen.map(|(model, tokens)| ModelCall { at, model: model_name(&model), tokens }));
    add_all(&mut totals.counted, later);
    meter.totals = totals;
}

fn answer(line: &Value) -> Option<ModelCall> {
    let (message, usage) = (&line["message"], &line["message"]["usage"]);
    let tokens = Tokens {
        input: count(&usage["input_tokens"]),
        cache_read: count(&usage["cache_read_input_tokens"]),
        cache_write: count(&usage["cache_creation_input_tokens"]),
        cache_write_1h: count(&usage["cache_creation"]["ephemeral_1h_input_tokens"]),
        output: count(&usage["output_tokens"]),
        reasoning: count(&usage["output_tokens_details"]["thinking_tokens"]),
    };
    let call = ModelCall { at: time(&line["timestamp"])?, model: message["model"].as_str().and_then(model), tokens };
    (line["type"] == "assistant" && tokens.total() > 0).then_some(call)
}

/// A size of context, as in `claude-opus-5-6[1m]`, is in the totals and not in the answers.
fn model(name: &str) -> Option<String> {
    model_name(name.split('[').next()?)
}

/// A fork begins with the lines of the thread that it came from.
fn is_copied(line: &Value, thread: &str) -> bool {
    line["requestSessionId"].as_str().is_some_and(|origin| origin != thread) || line["forkedFrom"].is_object()
}

/// A subagent that is a fork begins with a copy of the answer that started it.
fn opens_a_subagent(line: &Value) -> bool {
    line["isSidechain"] == true && line["parentUuid"].is_null()
}

fn add(sums: &mut ByModel, model: &str, tokens: Tokens) {
    let sum = sums.entry(model.into()).or_default();
    *sum = sum.plus(tokens);
}

fn add_all(sums: &mut ByModel, more: ByModel) {
    more.into_iter().for_each(|(model, tokens)| add(sums, &model, tokens));
}

/// Adds to `gained` what these totals have more than the last.
fn take_totals(line: &Value, since: Time, totals: &mut RunningTotals, gained: &mut ByModel) {
    let mut stated = ByModel::new();
    for (name, used) in line["modelUsage"].as_object().into_iter().flatten() {
        let tokens = Tokens {
            input: count(&used["inputTokens"]),
            cache_read: count(&used["cacheReadInputTokens"]),
            cache_write: count(&used["cacheCreationInputTokens"]),
            cache_write_1h: count(&used["cacheCreationEphemeral1hInputTokens"]),
            output: count(&used["outputTokens"]),
            reasoning: count(&used["thinkingTokens"]),
        };
        add(&mut stated, &model(name).unwrap_or_default(), tokens);
    }
    let began_earlier = line["startTime"].as_i64().is_none_or(|start| Time::from_millis(start) + SLOWEST_START < since);
    if std::mem::take(&mut totals.inherited) || totals.stated.is_empty() && began_earlier {
        totals.counted.clear();
    } else {
        for (model, tokens) in &stated {
            add(gained, model, tokens.beyond(totals.stated.get(model).copied().unwrap_or_default()));
        }
    }
    totals.stated = stated;
}

/// What was `stated` and no line has shown. Lines beyond the totals stay `counted`, for the next totals to hold.
fn settle(counted: &mut ByModel, mut stated: ByModel) -> ByModel {
    let cancel = |stated: &mut Tokens, counted: &mut Tokens| {
        let both = stated.within(*counted);
        (*stated, *counted) = (stated.beyond(both), counted.beyond(both));
    };
    for (model, stated) in &mut stated {
        counted.get_mut(model).into_iter().for_each(|counted| cancel(stated, counted));
    }
    // Behind a gateway, an answer and the totals can name one model in two ways.
    for stated in stated.values_mut() {
        counted.values_mut().for_each(|counted| cancel(stated, counted));
    }
    counted.retain(|_, tokens| tokens.total() > 0);
    stated.retain(|_, tokens| tokens.total() > 0);
    stated
}
