//! What git is asked about, and what a repo remembers of its answers.

use std::collections::HashMap;

/// The base of a repo's first commit, under each hash function.
pub(crate) const EMPTY_TREES: [&str; 2] =
    ["4b825dc642cb6eb9a060e54bf8d69288fbee4904", "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321"];

/// What `tip` has that `base` lacks. `base` is a commit or the empty tree, and `tip` a commit or a tree.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Change {
    pub base: String,
    pub tip: String,
}

impl Change {
    pub fn new(base: &str, tip: &str) -> Self {
        Self { base: base.into(), tip: tip.into() }
    }
}

#[derive(Debug, Default)]
pub struct Diff {
    /// A hash of each changed file's path, mode and content, before and after. `None` when nothing changed.
    pub fingerprint: Option<String>,
    /// From the top of the repo. A renamed file is here under both names.
    pub paths: Vec<String>,
    /// For each file that is there before and after, its content before and after.
    pub(crate) edits: HashMap<Vec<u8>, [String; 2]>,
}

impl Diff {
    /// Whether the two make different things of one file. No merge then turns either into the other.
    pub(crate) fn contradicts(&self, other: &Self) -> bool {
        self.edits
            .iter()
            .any(|(path, [from, to])| other.edits.get(path).is_some_and(|it| it[0] == *from && it[1] != *to))
    }
}

#[derive(Debug, Clone)]
pub struct Trunk {
    pub name: String,
    /// The local branch or its upstream, whichever is ahead, or both if each has commits that the other lacks. Each
    /// is a name that git takes, and its commit.
    pub tips: Vec<(String, String)>,
    /// The upstream's name and commit, whether or not it is ahead.
    pub fetched: Option<(String, String)>,
    /// The full names of both.
    pub(crate) refs: Vec<String>,
}

impl Trunk {
    pub fn commits(&self) -> Vec<&str> {
        self.tips.iter().map(|(_, commit)| commit.as_str()).collect()
    }
}
