//! Codex skips a hook, in silence, unless its settings hold that hook's fingerprint.

use std::path::Path;

use fairway_model::text;
use serde_json::{Value, json};

/// One hook, as it is named under `hooks.state` in Codex's settings.
pub struct CodexHook {
    pub key: String,
    pub fingerprint: String,
    pub command: String,
}

/// `events` is the `hooks` table of the file `source`.
pub fn codex_hooks(events: &Value, source: &Path) -> Vec<CodexHook> {
    let mut hooks = Vec::new();
    for (event, groups) in events.as_object().into_iter().flatten() {
        let event = snake_case(event);
        for (group_place, group) in groups.as_array().into_iter().flatten().enumerate() {
            for (place, hook) in group["hooks"].as_array().into_iter().flatten().enumerate() {
                hooks.push(CodexHook {
                    key: format!("{}:{event}:{group_place}:{place}", source.display()),
                    fingerprint: fingerprint(&event, &group["matcher"], hook),
                    command: hook["command"].as_str().unwrap_or_default().into(),
                });
            }
        }
    }
    hooks
}

fn snake_case(name: &str) -> String {
    let parts = name.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain([c.to_ascii_lowercase()]));
    parts.collect::<String>().trim_start_matches('_').into()
}

/// Of JSON with sorted keys, Codex's defaults filled in, and no nulls.
fn fingerprint(event: &str, matcher: &Value, hook: &Value) -> String {
    let given = |mut object: Value| {
        object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
        object
    };
    let timeout = match (event, hook["timeout"].as_u64()) {
        ("session_end" | "interrupt", seconds) => seconds.unwrap_or(1).clamp(1, 3),
        (_, seconds) => seconds.unwrap_or(600).max(1),
    };
    let hook = given(json!({
        "async": hook["async"] == true,
        "command": hook["command"],
        "statusMessage": hook["statusMessage"],
        "timeout": timeout,
        "type": hook["type"],
    }));
    let matcher = Some(matcher).filter(|_| !["stop", "user_prompt_submit"].contains(&event));
    let identity = given(json!({ "event_name": event, "hooks": [hook], "matcher": matcher }));
    format!("sha256:{}", text::digest(identity.to_string()))
}
