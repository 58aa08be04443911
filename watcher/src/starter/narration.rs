//! Shows a person what an agent in a tmux window says and does.

use std::io::{self, BufRead, Write};

use fairway_model::text;
use serde_json::Value;

const CALL_SHOWN: usize = 300;

/// Copies stdin to stderr, which is the log, and tells it on stdout.
pub fn narrate() -> io::Result<()> {
    for line in io::stdin().lock().split(b'\n') {
        let line = String::from_utf8_lossy(&line?).into_owned() + "\n";
        io::stderr().write_all(line.as_bytes())?;
        let told = match serde_json::from_str(&line) {
            Ok(event @ Value::Object(_)) if event["type"].is_string() => told(&event),
            _ => line,
        };
        // The agent must not lose its output because nobody is looking.
        let _ = io::stdout().write_all(told.split('\n').map(text::one_line).collect::<Vec<_>>().join("\n").as_bytes());
    }
    Ok(())
}

/// For the events of Claude Code and Gemini CLI. Codex prints text.
fn told(event: &Value) -> String {
    let call = |name: &Value, input: &Value| {
        let input = input["command"].as_str().map_or_else(|| input.to_string(), Into::into);
        format!("\n> {} {}\n", name.as_str().unwrap_or_default(), text::excerpt(&input, CALL_SHOWN))
    };
    let part = |part: &Value| match part["type"].as_str() {
        Some("tool_use") => call(&part["name"], &part["input"]),
        _ => part["text"].as_str().map(|said| format!("{said}\n")).unwrap_or_default(),
    };
    match event["type"].as_str() {
        Some("assistant") => event["message"]["content"].as_array().into_iter().flatten().map(part).collect(),
        Some("message") if event["role"] == "assistant" => event["content"].as_str().unwrap_or_default().into(),
        Some("tool_use") => call(&event["tool_name"], &event["parameters"]),
        _ => String::new(),
    }
}
