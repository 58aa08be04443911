//! A task of a backlog, in our own terms.

use fairway_model::{Role, TaskId, Time};
use fairway_rules::tasks::Edit;

#[derive(Debug, Default)]
pub struct Entry {
    /// Such as "line 7".
    pub place: String,
    pub id: Option<TaskId>,
    pub edit: Edit,
    /// Its place in the file, where that is all that orders it.
    pub position: Option<i64>,
    pub status: Option<String>,
    /// Why it is blocked.
    pub reason: Option<String>,
    pub owner: Option<Role>,
    pub branch: Option<String>,
    /// When it was made in another tracker.
    pub created_at: Option<Time>,
    pub completed_at: Option<Time>,
    pub commit_sha: Option<String>,
    pub comments: Vec<Said>,
}

/// A comment.
#[derive(Debug, Default)]
pub struct Said {
    pub author: Option<String>,
    pub at: Option<Time>,
    pub text: String,
}

impl Entry {
    pub fn place(&self) -> String {
        self.id.as_ref().map_or_else(|| self.place.clone(), |id| format!("{} ({id})", self.place))
    }
}
