//! Claude Code's transcript, and the status that it keeps of each open session.

use std::path::Path;

use serde_json::Value;

use super::{TurnState, unix_time};

pub fn status(file: &Path) -> Option<String> {
    let session: Value = serde_json::from_slice(&std::fs::read(file).ok()?).ok()?;
    session["status"].as_str().map(Into::into)
}

pub fn turn(lines: &[Value], status: Option<&str>) -> Option<TurnState> {
    let is_message =
        |line: &&Value| matches!(line["type"].as_str(), Some("user" | "assistant")) && line["isSidechain"] != true;
    let last = lines.iter().rfind(is_message);
    Some(match (status, last) {
        (Some("waiting"), _) => TurnState::AtPrompt,
        (_, Some(last)) if last["error"] == "rate_limit" => {
            TurnState::OutOfUsage(unix_time(&last["quotaLimits"]["resetsAt"]))
        }
        (_, Some(last)) if last["error"].is_string() => TurnState::Failed,
        (_, Some(last)) if last["type"] == "assistant" && last["message"]["stop_reason"] == "end_turn" => {
            TurnState::Finished
        }
        // An interruption before the model's first word leaves nothing in the transcript.
        (Some("idle"), Some(last)) if last["type"] == "user" => TurnState::Interrupted,
        (Some("idle"), _) => TurnState::Finished,
        (None, None) => return None,
        _ => TurnState::Running,
    })
}
