//! What only Gitea and Forgejo do in their own way.

use fairway_rules::decisions::forge::LineComment;
use serde::Deserialize;

use super::api::{Answer, Api, Failure, Page};
use super::wire::{CommitStatus, Reference, bounded, commit_id};

pub const LAST_UPDATED_FIRST: &[(&str, &str)] = &[("state", "closed"), ("sort", "recentupdate")];

#[derive(Clone, Deserialize)]
struct Combined {
    statuses: Option<Vec<CommitStatus>>,
}

impl Page for Combined {
    type Item = CommitStatus;

    fn items(self) -> Vec<CommitStatus> {
        self.statuses.unwrap_or_default()
    }
}

/// The newest of each name.
pub async fn statuses(api: &mut Api, commit: &str) -> Answer<Vec<CommitStatus>> {
    api.list::<Combined>(&format!("commits/{commit}/status"), &[]).await
}

/// A merged pull request's `head` goes on following its branch. Its own ref stays where it was.
pub async fn merged_head(api: &mut Api, pull: u64) -> Answer<String> {
    let refs = api.get::<Vec<Reference>>(&format!("git/refs/pull/{pull}/head")).await?;
    refs.first().and_then(|it| commit_id(&it.object.sha)).ok_or(Failure::NotFound)
}

#[derive(Clone, Deserialize)]
struct Comment {
    id: u64,
    body: Option<String>,
    path: Option<String>,
    /// The line in the new file, or zero.
    position: Option<u32>,
}

/// This list has no pages.
pub async fn comments(api: &mut Api, pull: u64, review: u64) -> Answer<Vec<LineComment>> {
    let mut all = api.get::<Vec<Comment>>(&format!("pulls/{pull}/reviews/{review}/comments")).await?;
    all.sort_by_key(|comment| comment.id);
    let read = |Comment { id, body, path, position }| LineComment {
        id,
        text: bounded(body),
        path,
        line: position,
        reply_to: None,
    };
    Ok(all.into_iter().map(read).collect())
}
