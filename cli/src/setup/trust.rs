//! Whether Codex will run the hooks that `setup` wrote.

use std::fs;
use std::path::Path;

use fairway_host::{Launch, codex_hooks};
use fairway_model::sessions::Agent;
use serde_json::Value;
use toml_edit::{DocumentMut, Item};

pub enum HookTrust {
    /// Or there are none to trust.
    Trusted,
    /// Nobody has opened Codex in this project.
    Unasked,
    Untrusted,
}

/// In a worktree too, Codex reads the hooks of the main checkout, which is `root`.
pub fn codex_hook_trust(root: &Path) -> HookTrust {
    let read = |path: &Path| fs::read_to_string(path).unwrap_or_default();
    let source = root.join(".codex/hooks.json");
    let file: Value = serde_json::from_str(&read(&source)).unwrap_or_default();
    let settings = read(&Launch::default().home(Agent::Codex).join("config.toml"));
    let settings: DocumentMut = settings.parse().unwrap_or_default();
    let setting = |keys: &[&str]| keys.iter().try_fold(settings.as_item(), |item, key| item.get(key));

    let mut ours = codex_hooks(&file["hooks"], &source).into_iter().filter(|it| it.command.contains("fairway hook"));
    let all_run = ours.all(|hook| {
        let state = |key| setting(&["hooks", "state", &hook.key, key]);
        state("trusted_hash").and_then(Item::as_str) == Some(&hook.fingerprint)
            && state("enabled").and_then(Item::as_bool) != Some(false)
    });
    let is_known = root.ancestors().any(|folder| setting(&["projects", &folder.to_string_lossy()]).is_some());
    match (all_run, is_known) {
        (true, _) => HookTrust::Trusted,
        (false, true) => HookTrust::Untrusted,
        (false, false) => HookTrust::Unasked,
    }
}
