//! Agent CLIs give their sessions UUIDs, which tell a reader nothing. Text names them by role and worktree instead.

use std::path::Path;

use super::Registration;
use crate::{SessionId, text};

const UUID_LENGTH: usize = 36;

impl Registration {
    /// The last part of the folder that it works in.
    pub fn worktree_name(&self) -> Option<&str> {
        let folder = self.worktree_path.as_ref().or(self.thread.as_ref().and_then(|thread| thread.cwd.as_ref()))?;
        Path::new(folder).file_name()?.to_str()
    }

    /// Such as `backend in work-T-1 #9c2f`. The end of the id tells apart two agents that share both.
    pub fn label(&self, id: &SessionId) -> String {
        let place = self.worktree_name().map(|name| format!(" in {}", text::excerpt(name, 40))).unwrap_or_default();
        format!("{}{place} #{}", self.role, &id.as_str()[id.as_str().len().saturating_sub(4)..])
    }
}

fn is_uuid(word: &[u8]) -> bool {
    let fits = |(place, byte): (usize, &u8)| match place {
        8 | 13 | 18 | 23 => *byte == b'-',
        _ => byte.is_ascii_hexdigit(),
    };
    word.len() == UUID_LENGTH && word.iter().enumerate().all(fits)
}

/// `sentence` with the label of each session that it names by UUID alone, if it names one that `label_of` knows.
///
/// An id that is part of a command, a wait's id or a path stays, since those have to be typed.
pub fn with_agents_named(sentence: &str, mut label_of: impl FnMut(&SessionId) -> Option<String>) -> Option<String> {
    let (mut named, mut copied) = (String::new(), 0);
    let starts = sentence.match_indices('-').filter_map(|(dash, _)| dash.checked_sub(8));
    for start in starts.filter(|&start| sentence.as_bytes().get(start..start + UUID_LENGTH).is_some_and(is_uuid)) {
        let (before, (id, after)) = (&sentence[..start], sentence[start..].split_at(UUID_LENGTH));
        let is_typed = before.rsplit('`').next().is_some_and(|since| since.contains("fairway "));
        let stands_alone = (before.is_empty() || before.ends_with([' ', '(']))
            && !after.starts_with(|c: char| c.is_alphanumeric() || "-_/".contains(c));
        let known = id.parse().ok().filter(|_| stands_alone && !is_typed);
        let Some(label) = known.and_then(|id| label_of(&id)) else { continue };
        let (before, role) = (&before[copied..], label.split(' ').next().unwrap_or_default());
        // The label says what "session ID" and "ROLE (ID)" said.
        let (before, skipped) = match before.strip_suffix(&format!("{role} (")).filter(|_| after.starts_with(')')) {
            Some(before) => (before, 1),
            None => (before.strip_suffix("session ").unwrap_or(before), 0),
        };
        named.extend([before, &label]);
        copied = start + UUID_LENGTH + skipped;
    }
    (copied > 0).then(|| named + &sentence[copied..])
}
