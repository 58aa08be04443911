//! Gemini CLI's chat file. It does not mark the good end of a turn, nor say when a quota resets.

use serde_json::Value;

use super::TurnState;

pub fn is_cancellation(line: &Value) -> bool {
    line["type"] == "info" && line["content"] == "Request cancelled."
}

pub fn turn(lines: &[Value]) -> Option<TurnState> {
    lines.iter().fold(None, |before, line| {
        let text = line["content"].as_str().unwrap_or_default().to_lowercase();
        match line["type"].as_str() {
            Some("user") => Some(TurnState::AwaitingModel),
            Some("gemini") => Some(TurnState::Running),
            Some("error") if text.starts_with("[api error") && text.contains("quota") => {
                Some(TurnState::OutOfUsage(None))
            }
            Some("error") if text.starts_with("[api error") => Some(TurnState::Failed),
            _ if is_cancellation(line) => Some(TurnState::Interrupted),
            // It takes back a request that got no answer.
            _ if line["$rewindTo"].is_string() && before == Some(TurnState::AwaitingModel) => Some(TurnState::Failed),
            _ => before,
        }
    })
}
