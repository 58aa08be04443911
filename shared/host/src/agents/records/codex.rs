//! Codex's rollout file. No hook runs when a turn fails, so only this shows it.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{TurnState, unix_time};

/// Rollouts lie in a folder for each day.
pub fn find_rollout(folder: &Path, thread: &str) -> Option<PathBuf> {
    let mut entries: Vec<_> = folder.read_dir().ok()?.flatten().collect();
    entries.sort_by_key(std::fs::DirEntry::file_name);
    entries.iter().rev().find_map(|entry| match entry.file_type().ok()?.is_dir() {
        true => find_rollout(&entry.path(), thread),
        false => entry.file_name().to_str()?.ends_with(&format!("{thread}.jsonl")).then(|| entry.path()),
    })
}

pub fn turn(lines: &[Value]) -> Option<TurnState> {
    let events = || lines.iter().rev().filter(|line| line["type"] == "event_msg").map(|line| &line["payload"]);
    let reset = || {
        let limits = &events().find(|event| event["rate_limits"].is_object())?["rate_limits"];
        let windows = [&limits["primary"], &limits["secondary"]].into_iter();
        let spent = windows.filter(|window| window["used_percent"].as_f64() >= Some(100.0));
        spent.filter_map(|window| unix_time(&window["resets_at"])).max()
    };
    events().find_map(|event| match event["type"].as_str()? {
        "task_started" => Some(TurnState::Running),
        "turn_aborted" => Some(TurnState::Interrupted),
        "task_complete" if event["error"].is_null() => Some(TurnState::Finished),
        "task_complete" if event["error"]["codex_error_info"] == "usage_limit_exceeded" => {
            Some(TurnState::OutOfUsage(reset()))
        }
        "task_complete" => Some(TurnState::Failed),
        _ => None,
    })
}
