//! Threads and verdicts as rows, and as text in which what was stored cannot pass for Fairway's own words.

use std::fmt;

use fairway_model::review::{Comment, CommentNumber, Review, Verdict, place_in_code};
use fairway_model::text::{blockquote, excerpt};
use fairway_model::{Domain, Recorded, Time, vocabulary};
use fairway_state::{Task, Thread};
use schemars::JsonSchema;
use serde::Serialize;

const NAME_CHARACTERS: usize = 64;

vocabulary! {
    /// Most urgent first.
    pub enum CommentState("state") {
        /// It is open, and the task's author owes a reply.
        Unanswered = "unanswered",
        Open = "open",
        Resolved = "resolved",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct CommentRow {
    /// Its number on the task, for `--reply` and `--resolve`.
    pub id: CommentNumber,
    pub state: CommentState,
    pub author: String,
    pub created_at: Time,
    pub path: Option<String>,
    pub line: Option<u32>,
    /// The domain whose verdict it came with.
    pub domain: Option<Domain>,
    /// Null if no review had been asked for yet.
    pub round: Option<u32>,
    /// The commit that was under review, in which `line` is counted.
    pub commit: Option<String>,
    pub text: String,
    pub replies: Vec<ReplyRow>,
    pub resolved_by: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct ReplyRow {
    pub id: CommentNumber,
    pub author: String,
    pub created_at: Time,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct VerdictRow {
    pub domain: Domain,
    pub reviewer: String,
    pub verdict: Verdict,
    pub reason: Option<String>,
}

impl From<&Recorded<&Comment>> for ReplyRow {
    fn from(comment: &Recorded<&Comment>) -> Self {
        let created_at = comment.written_at.unwrap_or(comment.created_at);
        Self { id: comment.number, author: comment.author.clone(), created_at, text: comment.text.clone() }
    }
}

impl From<&Thread<'_>> for CommentRow {
    fn from(thread: &Thread<'_>) -> Self {
        let (first, ReplyRow { id, author, created_at, text }) = (&thread.first, (&thread.first).into());
        let state = match (thread.is_open(), thread.needs_answer()) {
            (true, true) => CommentState::Unanswered,
            (true, false) => CommentState::Open,
            (false, _) => CommentState::Resolved,
        };
        Self {
            id,
            state,
            author,
            created_at,
            path: first.path.clone(),
            line: first.line,
            domain: first.domain.clone(),
            round: first.round,
            commit: first.commit.clone(),
            text,
            replies: thread.replies.iter().map(Into::into).collect(),
            resolved_by: thread.resolved.map(|(by, _)| by.into()),
        }
    }
}

impl From<&Review> for VerdictRow {
    fn from(review: &Review) -> Self {
        let Review { domain, reviewer, verdict, reason, .. } = review.clone();
        Self { domain, reviewer, verdict, reason }
    }
}

/// By file, then by round and line. Those about the whole task come first.
pub fn comment_rows(task: &Task) -> Vec<CommentRow> {
    let mut rows: Vec<CommentRow> = task.threads().iter().map(Into::into).collect();
    rows.sort_by(|a, b| (&a.path, a.round, a.line).cmp(&(&b.path, b.round, b.line)));
    rows
}

impl fmt::Display for CommentRow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Comment {} by {}", self.id, excerpt(&self.author, NAME_CHARACTERS))?;
        if let Some(place) = place_in_code(self.path.as_deref(), self.line) {
            write!(f, " on {}", serde_json::Value::from(place))?;
        }
        if let Some(round) = self.round {
            write!(f, ", round {round}")?;
        }
        match &self.resolved_by {
            Some(name) => write!(f, ", resolved by {}", excerpt(name, NAME_CHARACTERS))?,
            None => write!(f, ", {}", self.state)?,
        }
        write!(f, ":\n{}", blockquote(&self.text, "  "))?;
        self.replies.iter().try_for_each(|ReplyRow { id, author, text, .. }| {
            write!(f, "\n  Reply {id} by {}:\n{}", excerpt(author, NAME_CHARACTERS), blockquote(text, "    "))
        })
    }
}

impl fmt::Display for VerdictRow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.domain, self.verdict.as_deed())?;
        self.reason.iter().try_for_each(|reason| write!(f, ":\n{}", blockquote(reason, "  ")))
    }
}
