//! Values that the record knows to be private, and that someone may also have typed into a title or a note.

use std::collections::HashSet;

use fairway_model::config::TargetType;
use fairway_state::View;
use fairway_store::Project;

/// Only exact values are held: nothing is hidden for what it looks like.
pub struct Secrets {
    /// Thread ids, session ids, addresses, and accounts as `user@host`.
    words: HashSet<String>,
    /// The project's folder and its agents' worktrees.
    folders: Vec<String>,
}

impl Secrets {
    pub fn of(view: View<'_>, project: &Project) -> Self {
        let mut words: HashSet<&str> = HashSet::new();
        let mut folders: HashSet<&str> = project.root.to_str().into_iter().collect();
        let addressed = view.config.provider_targets.iter().filter(|entry| entry.kind != TargetType::Notifier);
        words.extend(addressed.map(|entry| entry.target.as_str()));
        for (id, _, session) in view.sessions() {
            words.insert(id.as_str());
            words.extend(session.thread.iter().map(|thread| thread.id.as_str()));
            folders.extend(session.worktree_path.as_deref());
        }
        words.extend(view.tasks().flat_map(|task| &task.facts).map(|fact| &*fact.actor));
        // A target called `console` or `backend` is no secret, and hiding that word would garble every sentence with it.
        let is_plain = |word: &str| word.len() < 12 && word.bytes().all(|byte| byte.is_ascii_lowercase());
        words
            .retain(|word| !is_plain(word) && view.config.role(word).is_none() && !view.world.tasks.contains_key(word));
        folders.retain(|folder| folder.starts_with('/') && folder.len() > 1);
        Self {
            words: words.into_iter().map(Into::into).collect(),
            folders: folders.into_iter().map(Into::into).collect(),
        }
    }

    pub fn holds(&self, word: &str) -> bool {
        let is_within =
            |folder: &String| word.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        self.words.contains(word) || word.starts_with('/') && self.folders.iter().any(is_within)
    }
}
