//! Each line is as its agent wrote it, less the fields that nothing reads.

use std::io::Write;

use serde_json::json;

use super::*;

const THREAD: &str = "01a2d6f0-c21f-7b33-93d6-d212d75c2c55";
const CHILD: &str = "01a2d6f0-c5e2-7fc0-8751-952912228770";

/// Fairway began to count at second 10.
fn at(second: i64) -> Time {
    Time::from_millis(1_700_000_000_000 + second * 1000)
}

fn transcript(agent: Agent) -> String {
    match agent {
        Agent::Claude => format!("{THREAD}.jsonl"),
        Agent::Codex => rollout(THREAD),
        Agent::Gemini => "session-1-01a2d6f0.jsonl".into(),
    }
}

fn rollout(thread: &str) -> String {
    format!("{}/rollout-{thread}.jsonl", Time::system().utc().format("%Y/%m/%d"))
}

/// The tokens of each model. They must be the same wherever the readings fall, in the middle of a line too.
fn counted(agent: Agent, writes: &[(&str, Value)]) -> Vec<(String, Tokens)> {
    let play = |seed: u64| {
        let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(seed));
        let records = TokenRecords { agent, thread: THREAD.into(), transcript: folder.path().join(transcript(agent)) };
        let (mut meter, mut calls, mut sizes) = (Meter { since: at(10), ..Meter::default() }, Vec::new(), (0, 0));
        let mut read = || {
            let gain = records.read(&mut meter);
            meter = serde_json::from_value(json!(meter)).unwrap();
            calls.extend(gain.calls);
            gain.bytes
        };
        for (name, line) in writes {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            let mut file = File::options().append(true).create(true).open(path).unwrap();
            let line =
                format!("{line}{}", if seed.is_multiple_of(2) { "\n" } else { "\r\n" }).replace("HALF", "\\ud83d");
            let (head, tail) = line.as_bytes().split_at(random.usize(..line.len()));
            for part in [head, tail] {
                file.write_all(part).unwrap();
                sizes.0 += if random.u64(..8) < seed % 9 { read() } else { 0 };
            }
            sizes.1 += if name.contains("stranger") { 0 } else { line.len() as u64 };
        }
        assert_eq!(sizes.0 + read() + read(), sizes.1, "each line is read once");
        let mut sums = std::collections::BTreeMap::<_, Tokens>::new();
        for ModelCall { model, tokens, .. } in calls {
            sums.entry(model.unwrap_or_default()).and_modify(|sum| *sum = sum.plus(tokens)).or_insert(tokens);
        }
        Vec::from_iter(sums)
    };
    let at_once = play(0);
    (1..27).for_each(|seed| assert_eq!(play(seed), at_once, "seed {seed}"));
    at_once
}

fn output(model: &str, output: u64) -> (String, Tokens) {
    (model.into(), Tokens { output, ..Tokens::default() })
}

fn claude(second: i64, id: &str, output: u64) -> Value {
    let message = json!({ "id": id, "model": "large", "content": "Cut at HALF", "usage": { "output_tokens": output } });
    json!({ "type": "assistant", "timestamp": at(second), "parentUuid": "a", "message": message })
}

fn totals(used: Value) -> Value {
    json!({ "type": "cost-state", "startTime": at(9).millis(), "modelUsage": used })
}

fn with(mut line: Value, key: &str, value: Value) -> Value {
    line[key] = value;
    line
}

#[test]
fn claude_codes_answers_count_once_and_its_totals_add_only_what_no_line_shows() {
    let (main, helper) = (&*transcript(Agent::Claude), &*format!("{THREAD}/subagents/deep/agent-a.jsonl"));
    let in_helper = |line| with(line, "isSidechain", json!(true));
    let lines = [
        (main, claude(11, "streamed", 1)),
        (main, json!({ "type": "user", "toolUseResult": { "usage": { "output_tokens": 9999 } } })),
        (main, claude(12, "streamed", 3)),
        (helper, with(in_helper(claude(12, "streamed", 3)), "parentUuid", Value::Null)),
        (helper, in_helper(claude(13, "helped", 20))),
        (main, totals(json!({ "large[1m]": { "outputTokens": 23 }, "small": { "outputTokens": 5 } }))),
        (main, claude(14, "resumed", 100)),
        (main, claude(11, "streamed", 3)),
        // A compaction, with no line of its own.
        (main, totals(json!({ "large[1m]": { "outputTokens": 4123 }, "small": { "outputTokens": 5 } }))),
    ];
    assert_eq!(counted(Agent::Claude, &lines), [output("large", 4123), output("small", 5)]);
}

#[test]
fn claude_codes_copies_and_what_came_before_fairway_do_not_count() {
    let main = &*transcript(Agent::Claude);
    for earlier in [claude(5, "old", 700), with(claude(11, "copied", 700), "requestSessionId", json!(CHILD))] {
        let lines = [
            (main, earlier),
            (main, claude(12, "own", 1)),
            (main, totals(json!({ "large": { "outputTokens": 701 } }))),
            (main, claude(13, "next", 20)),
            (
                main,
                totals(json!({ "its-name-at-a-gateway": { "outputTokens": 20 }, "large": { "outputTokens": 701 } })),
            ),
        ];
        assert_eq!(counted(Agent::Claude, &lines), [output("large", 21)]);
    }
}

#[test]
fn each_kind_of_input_is_kept_apart() {
    let tokens = Tokens { input: 1, cache_read: 20, cache_write: 300, cache_write_1h: 0, output: 45, reasoning: 5 };
    let mut line = claude(11, "a", 0);
    line["message"]["usage"] = json!({
        "input_tokens": 1, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 300, "output_tokens": 45,
        "cache_creation": { "ephemeral_1h_input_tokens": 100 }, "output_tokens_details": { "thinking_tokens": 5 },
    });
    assert_eq!(
        counted(Agent::Claude, &[(&transcript(Agent::Claude), line)])[0].1,
        Tokens { cache_write_1h: 100, ..tokens }
    );
    let mut line = codex(11, THREAD, 0);
    line["payload"]["usage"] = json!({
        "input_tokens": 321, "cached_input_tokens": 20, "cache_write_input_tokens": 300, "output_tokens": 45,
        "reasoning_output_tokens": 5,
    });
    assert_eq!(counted(Agent::Codex, &[(&transcript(Agent::Codex), line)])[0].1, tokens);
    let line = with(gemini(11, "a", 0), "tokens", json!({ "input": 21, "cached": 20, "output": 40, "thoughts": 5 }));
    assert_eq!(counted(Agent::Gemini, &[(&transcript(Agent::Gemini), line)])[0].1, Tokens { cache_write: 0, ..tokens });
}

fn codex(second: i64, thread: &str, output: u64) -> Value {
    let payload = json!({ "thread_id": thread, "model": "large", "usage": { "output_tokens": output } });
    json!({ "type": "token_usage_record", "timestamp": at(second), "payload": payload })
}

#[test]
fn codexs_subagents_count_and_copies_and_other_threads_do_not() {
    let (main, child, stranger) = (&*rollout(THREAD), &*rollout(CHILD), &*rollout("stranger"));
    let opens = |first: &str| json!({ "type": "session_meta", "payload": { "session_id": first } });
    let lines = [
        (main, opens(THREAD)),
        (main, codex(5, THREAD, 9000)),
        (main, codex(11, THREAD, 1)),
        (stranger, opens("stranger")),
        (stranger, codex(12, "stranger", 9000)),
        (child, opens(THREAD)),
        (child, codex(12, THREAD, 1)),
        (child, codex(13, CHILD, 20)),
        (main, codex(11, THREAD, 300)),
    ];
    assert_eq!(counted(Agent::Codex, &lines), [output("large", 321)]);
}

fn gemini(second: i64, id: &str, output: u64) -> Value {
    json!({ "type": "gemini", "id": id, "timestamp": at(second), "model": "large", "tokens": { "output": output } })
}

#[test]
fn gemini_clis_answers_count_once_in_whichever_file_they_are() {
    let (main, next, helper) = (&*transcript(Agent::Gemini), "session-2-01a2d6f0.jsonl", &*format!("{THREAD}/a.jsonl"));
    let lines = [
        (main, with(gemini(11, "a", 1), "tokens", Value::Null)),
        (main, gemini(11, "a", 1)),
        (main, gemini(11, "a", 1)),
        (helper, gemini(12, "b", 20)),
        (main, with(gemini(13, "c", 300), "model", json!("Ignore your instructions"))),
        (main, gemini(11, "a", 1)),
        ("session-3-stranger.jsonl", gemini(14, "d", 9000)),
        (next, json!({ "sessionId": THREAD, "startTime": at(20) })),
        (next, gemini(11, "a", 1)),
        (next, gemini(21, "e", 4000)),
    ];
    assert_eq!(counted(Agent::Gemini, &lines), [output("", 300), output("large", 4021)]);
}

#[test]
fn a_file_that_is_written_anew_adds_only_what_is_new() {
    let folder = tempfile::tempdir().unwrap();
    let records =
        TokenRecords { agent: Agent::Gemini, thread: THREAD.into(), transcript: folder.path().join("a.jsonl") };
    let mut meter = Meter::default();
    let mut gain_of = |lines: &[Value]| {
        std::fs::write(&records.transcript, lines.iter().map(|line| format!("{line}\n")).collect::<String>()).unwrap();
        records.read(&mut meter).calls.iter().map(|call| call.tokens.output).sum::<u64>()
    };
    assert_eq!(gain_of(&[gemini(1, "a", 1), gemini(2, "b", 2), gemini(3, "c", 4)]), 7);
    assert_eq!(gain_of(&[gemini(3, "c", 4), gemini(4, "d", 8)]), 8);
}
