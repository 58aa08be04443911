//! Adding, answering, resolving and reading comments.

use fairway_append::{Record, Writer};
use fairway_model::review::CommentNumber;
use fairway_model::{Caller, Error, Event, Result, TaskId};
use fairway_rules::comments::{Comments, comments_for};
use fairway_rules::decisions::comments::{Draft, decide_comments, decide_resolution};
use fairway_store::{Reader, Scope};

use crate::tasks::read_task;

/// With nothing in it, the comments are only read.
#[derive(Debug, Clone, Default)]
pub struct CommentRequest {
    pub text: Option<String>,
    pub path: Option<String>,
    pub line: Option<u32>,
    pub reply: Option<CommentNumber>,
    /// Text that comes with it is a reply to that comment.
    pub resolve: Option<CommentNumber>,
}

impl CommentRequest {
    pub fn only_reads(&self) -> bool {
        let Self { text, path, line, reply, resolve } = self;
        text.is_none() && path.is_none() && line.is_none() && reply.is_none() && resolve.is_none()
    }
}

/// The open comments, or `all`, with the caller's next step.
pub fn read_comments(reader: &mut Reader, caller: &Caller, id: &TaskId, all: bool) -> Result<Comments> {
    let mut snapshot = reader.snapshot(Scope::Task(id.clone()), None)?;
    let task = snapshot.view().task(id)?;
    // Only then does the step depend on what the author has committed.
    if task.objections().next().is_some() && task.unanswered_comments().is_empty() {
        snapshot = read_task(reader, caller, id, None)?;
    }
    Ok(comments_for(snapshot.view(), caller, snapshot.view().task(id)?, all))
}

pub fn record_comment(writer: &mut Writer, id: &TaskId, request: CommentRequest) -> Result<Comments> {
    let CommentRequest { text, path, line, reply, resolve } = request;
    if text.is_none() && (resolve.is_none() || reply.is_some() || path.is_some() || line.is_some()) {
        return Err(Error::usage("a comment needs its text"));
    }
    let draft = text.map(|text| Draft { text, path, line, reply_to: reply.or(resolve), source: None });
    let added = writer.write(|tx| {
        let events = decide_comments(tx.caller, &*tx.task(id)?, draft.iter().cloned().collect())?;
        let added = events.iter().find_map(|it| if let Event::Commented(it) = it { Some(it.number) } else { None });
        tx.record_all(id, events)?;
        if let Some(number) = resolve {
            let resolution = decide_resolution(tx.caller, &*tx.task(id)?, number)?;
            tx.record_all(id, resolution)?;
        }
        Ok(added)
    })?;
    let caller = writer.caller.clone();
    Ok(Comments { id: added, ..read_comments(writer, &caller, id, false)? })
}
