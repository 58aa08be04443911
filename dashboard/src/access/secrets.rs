//! What shared viewers never see: thread ids, local paths and recorded command lines.
//!
//! Fields that hold them are hidden by name. Sentences can quote them too, so those are searched word by word.

use std::collections::HashSet;

use fairway_shared::config::TargetType;
use fairway_shared::waits::Mailbox;
use fairway_shared::{Event, View};

/// Valid as any name, so a hidden field keeps its type.
pub const HIDDEN: &str = "hidden";

/// Session ids are among them, because agents commonly use their thread's id as one.
const PRIVATE_FIELDS: [&str; 19] = [
    "automation_id",
    "claimant",
    "command",
    "command_text",
    "cwd",
    "external_run_id",
    "host",
    "pane",
    "pane_pid",
    "pid",
    "poll_command",
    "process",
    "server_pid",
    "session",
    "session_name",
    "socket",
    "taken_from",
    "target",
    "thread",
];
const PRIVATE_ENDINGS: [&str; 6] = ["_path", "_paths", "_dir", "session_id", "target_id", "thread_id"];

pub fn is_private_field(name: &str) -> bool {
    PRIVATE_FIELDS.contains(&name) || PRIVATE_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// The private values that a world's facts hold.
#[derive(Default)]
pub struct Secrets(HashSet<String>);

impl Secrets {
    pub fn of(view: View<'_>) -> Self {
        let mut values: HashSet<&str> = HashSet::new();
        let addressed = view.config.provider_targets.iter().filter(|entry| entry.kind != TargetType::Notifier);
        values.extend(addressed.map(|entry| entry.target.as_str()));
        for (id, _, session) in view.sessions() {
            values.insert(id.as_str());
            values.extend(session.thread.iter().map(|thread| thread.id.as_str()));
            values.extend(session.pane.iter().map(|pane| pane.pane.as_str()));
        }
        for mailbox in view.world.subjects().filter_map(|subject| view.world.mailbox(&subject)) {
            values.extend(addresses_and_commands(mailbox));
        }
        for fact in view.tasks().flat_map(|task| &task.facts) {
            values.insert(&fact.actor);
            match &fact.event {
                Event::GitSeen(seen) => values.extend(seen.uncommitted_paths.iter().map(String::as_str)),
                Event::Notified(notification) => values.extend(notification.target.as_deref()),
                Event::Evidence(evidence) => values.extend(evidence.artifact_path.as_deref()),
                _ => {}
            }
        }
        // A target called `console` or `backend` is no secret, and hiding that word would garble every sentence with it.
        let is_word = |value: &str| value.len() < 12 && value.bytes().all(|byte| byte.is_ascii_lowercase());
        values.retain(|value| {
            !is_word(value) && view.config.role(value).is_none() && !view.world.tasks.contains_key(*value)
        });
        Self(values.into_iter().map(Into::into).collect())
    }

    pub fn holds(&self, text: &str) -> bool {
        self.0.contains(text)
    }

    /// Whether one word of a sentence is private.
    pub fn covers(&self, word: &str) -> bool {
        self.holds(word) || is_local_path(word) || word.as_bytes().windows(36).any(is_uuid)
    }
}

fn addresses_and_commands(mailbox: &Mailbox) -> impl Iterator<Item = &str> {
    let added = mailbox.added.iter().flat_map(|added| [&added.wait.fact.target, &added.wait.fact.suggested_command]);
    added.chain(mailbox.wakes.iter().map(|wake| &wake.fact.target)).filter_map(Option::as_deref)
}

/// One step, such as `/healthz`, is more likely a route.
fn is_local_path(word: &str) -> bool {
    let word = word
        .rsplit_once(':')
        .filter(|(_, rest)| rest.starts_with('/') && !rest.starts_with("//"))
        .map_or(word, |(_, path)| path);
    word.starts_with('/') && word[1..].contains('/')
        || ["~/", "file://"].iter().any(|start| word.starts_with(start))
        || word.contains(":\\")
}

fn is_uuid(bytes: &[u8]) -> bool {
    bytes
        .iter()
        .enumerate()
        .all(|(place, byte)| if [8, 13, 18, 23].contains(&place) { *byte == b'-' } else { byte.is_ascii_hexdigit() })
}
