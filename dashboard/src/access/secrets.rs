//! Values that the record knows to be private, and that someone may also have typed into a title or a note.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashSet;

use fairway_model::config::TargetType;
use fairway_state::View;
use fairway_store::Project;

/// Stands in for a folder, whose name may have spaces, so that a path in it is one word.
const FOLDER: char = '\u{fffc}';

/// Only exact values are held: nothing is hidden for what it looks like.
pub struct Secrets {
    /// Thread ids, session ids, addresses, and accounts as `user@host`.
    words: HashSet<String>,
    /// The project's folder and its agents' worktrees. The longest is first, since it may hold another.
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
        let mut folders: Vec<String> = folders.into_iter().map(Into::into).collect();
        folders.sort_by_key(|folder| Reverse(folder.len()));
        Self { words: words.into_iter().map(Into::into).collect(), folders }
    }

    /// After this, [`Secrets::holds`] knows each word that has a folder anywhere in it.
    pub fn with_folders_marked<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let mut text = Cow::Borrowed(text);
        for folder in &self.folders {
            let Some((before, rest)) = text.split_once(folder.as_str()) else { continue };
            let mut marked = before.to_owned();
            for after in rest.split(folder.as_str()) {
                // `/app` is not in `/apple`.
                if after.starts_with(char::is_alphanumeric) {
                    marked += folder
                } else {
                    marked.push(FOLDER)
                }
                marked += after;
            }
            text = marked.into();
        }
        text
    }

    pub fn holds(&self, word: &str) -> bool {
        self.words.contains(word) || word.contains(FOLDER)
    }
}
