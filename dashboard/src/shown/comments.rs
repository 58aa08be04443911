//! Comments. A link gets their text as it gets a review's reason, and no account's name.

use fairway_model::review::CommentNumber;
use fairway_model::{Domain, Time};
use fairway_rules::comments::{CommentRow, CommentState};
use fairway_state::Task;
use schemars::JsonSchema;
use serde::Serialize;

use crate::access::Lens;

#[derive(Serialize, JsonSchema)]
pub struct ThreadRow {
    pub state: CommentState,
    pub path: Option<String>,
    pub line: Option<u32>,
    pub domain: Option<Domain>,
    pub round: Option<u32>,
    pub resolved_by: Option<String>,
    /// The comment, then its replies.
    pub messages: Vec<MessageRow>,
}

#[derive(Serialize, JsonSchema)]
pub struct MessageRow {
    pub id: CommentNumber,
    pub author: String,
    pub created_at: Time,
    pub text: String,
}

impl ThreadRow {
    pub fn of(row: &CommentRow, task: Option<&Task>, lens: Lens<'_>) -> Self {
        let message = |id, author: &str, created_at, text: &str| MessageRow {
            id,
            author: lens.name(author, task),
            created_at,
            text: lens.typed(text),
        };
        let replies = row.replies.iter().map(|reply| message(reply.id, &reply.author, reply.created_at, &reply.text));
        Self {
            state: row.state,
            path: row.path.as_deref().map(|path| lens.typed(path)),
            line: row.line,
            domain: row.domain.clone(),
            round: row.round,
            resolved_by: row.resolved_by.as_deref().map(|name| lens.name(name, task)),
            messages: [message(row.id, &row.author, row.created_at, &row.text)].into_iter().chain(replies).collect(),
        }
    }
}
