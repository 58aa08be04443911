//! Adding, answering and resolving comments.

use fairway_model::review::{Comment, CommentNumber, CommentResolution, Review};
use fairway_model::{Caller, Error, Event, NextStep, Result, Time, text};
use fairway_state::Task;

const PATH_BYTES: usize = 1024;

/// A comment that is yet to be recorded.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Draft {
    pub text: String,
    pub path: Option<String>,
    pub line: Option<u32>,
    /// Any comment of the thread. It may be an earlier draft of the same call.
    pub reply_to: Option<CommentNumber>,
    pub source: Option<Source>,
}

/// Of a comment that was written in a forge or another tracker.
#[derive(Debug, Clone, PartialEq)]
pub struct Source {
    /// Tells it from the task's other comments. A draft with an id that the task knows is left out.
    pub id: String,
    pub author: String,
    pub written_at: Option<Time>,
}

impl Draft {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Reads `PATH:LINE: TEXT`, as compilers write it. Any other text is about the whole task.
    pub fn located(typed: &str) -> Self {
        let read = || {
            let (place, text) = typed.trim_start().split_once(char::is_whitespace)?;
            let (path, span) = place.strip_suffix(':').unwrap_or(place).split_once(':')?;
            let line = span.split([':', '-', ',']).next()?.parse().ok()?;
            // `localhost:8080 refuses` names no file.
            let names_a_file =
                path.contains(char::is_alphabetic) && (place.ends_with(':') || path.contains(['.', '/']));
            // A comment has one line, so its text keeps a range or a column.
            let text = if span.parse::<u32>().is_ok() { text.trim_start() } else { typed.trim_start() };
            names_a_file.then(|| Self { path: Some(path.into()), line: Some(line), ..Self::new(text) })
        };
        read().unwrap_or_else(|| Self::new(typed))
    }
}

fn name_of(caller: &Caller) -> String {
    caller.role.as_ref().map_or_else(|| caller.party().name().into(), ToString::to_string)
}

fn blank(author: String) -> Comment {
    Comment {
        number: 0,
        author,
        text: String::new(),
        path: None,
        line: None,
        reply_to: None,
        domain: None,
        round: None,
        commit: None,
        by_author: false,
        source_id: None,
        written_at: None,
    }
}

/// Comments that come with no verdict.
pub fn decide_comments(caller: &Caller, task: &Task, drafts: Vec<Draft>) -> Result<Vec<Event>> {
    let asked = task.rounds.values().filter(|round| round.clock().is_some() || round.verdict.is_some());
    let by_author = match (&caller.session, &caller.role) {
        (Some(session), _) if task.is_authors_session(session) => true,
        (_, Some(role)) => task.is_author(role.as_str()),
        (_, None) => task.is_author(&caller.actor()),
    };
    let (round, commit) = (asked.map(|round| round.number()).max(), task.routed_content().map(|it| it.commit.clone()));
    numbered(task, Comment { round, commit, by_author, ..blank(name_of(caller)) }, drafts)
}

/// The comments that come with `review`. Record them after it, or an approval would resolve them.
pub fn decide_verdict_comments(task: &Task, review: &Review, drafts: Vec<Draft>) -> Result<Vec<Event>> {
    let round = Some(task.rounds.get(&review.domain).map_or(1, |round| round.number()));
    let (domain, commit) = (Some(review.domain.clone()), review.content.as_ref().map(|it| it.commit.clone()));
    numbered(task, Comment { domain, round, commit, ..blank(review.reviewer.clone()) }, drafts)
}

/// Resolves the thread that has comment `number`, unless that is resolved already.
pub fn decide_resolution(caller: &Caller, task: &Task, number: CommentNumber) -> Result<Option<Event>> {
    let number = start_of_thread(task, task.comments().map(|comment| comment.fact), number)?;
    let is_open = task.threads().iter().any(|thread| thread.first.number == number && thread.is_open());
    Ok(is_open.then(|| Event::CommentResolved(CommentResolution { number, by: name_of(caller) }.into())))
}

fn start_of_thread<'c>(
    task: &Task,
    mut comments: impl Iterator<Item = &'c Comment>,
    number: CommentNumber,
) -> Result<CommentNumber> {
    let missing = || {
        Error::not_found(format!("{} has no comment {number}", task.id()))
            .advise("see {}", [NextStep::ReadComments(task.id().clone())])
    };
    comments.find(|comment| comment.number == number).map(|found| found.reply_to.unwrap_or(number)).ok_or_else(missing)
}

/// `shared` has what all of the drafts have in common.
fn numbered(task: &Task, shared: Comment, drafts: Vec<Draft>) -> Result<Vec<Event>> {
    let (threads, mut added) = (task.threads(), Vec::<Comment>::new());
    let mut sources: std::collections::HashSet<_> = task.comments().filter_map(|it| it.source_id.clone()).collect();
    let last = task.comments().next_back().map_or(0, |comment| comment.number);
    for draft in drafts {
        let path = checked_path(task, &draft)?;
        let known = task.comments().map(|comment| comment.fact).chain(&added);
        let reply_to = draft.reply_to.map(|number| start_of_thread(task, known, number)).transpose()?;
        let number = added.last().map_or(last, |comment| comment.number) + 1;
        let mut comment = Comment { number, text: draft.text, path, line: draft.line, reply_to, ..shared.clone() };
        let is_new = match draft.source {
            Some(Source { id, author, written_at }) => {
                comment.by_author = comment.domain.is_none() && task.is_author(&author);
                (comment.author, comment.source_id, comment.written_at) = (author, Some(id.clone()), written_at);
                sources.insert(id)
            }
            // A call that is repeated says nothing new.
            None => {
                let last_words = threads.iter().filter(|thread| thread.is_open()).map(|thread| thread.last().fact);
                !last_words.chain(&added).any(|said| Comment { number, ..said.clone() } == comment)
            }
        };
        added.extend(is_new.then_some(comment));
    }
    Ok(added.into_iter().map(|comment| Event::Commented(comment.into())).collect())
}

/// The draft's path as the task's changes spell it, since a reviewer may give that of its own checkout.
fn checked_path(task: &Task, draft: &Draft) -> Result<Option<String>> {
    text::required(&draft.text, "a comment")?;
    if draft.text == "TEXT" && draft.source.is_none() {
        return Err(Error::usage("TEXT is a blank to fill in").hint("write what you changed, or why you did not"));
    }
    let path = draft.path.as_deref().map(|path| path.trim().trim_start_matches("./")).filter(|path| !path.is_empty());
    match (path, draft.line) {
        (Some(_), _) | (_, Some(_)) if draft.reply_to.is_some() => {
            Err(Error::usage("a reply is at the place of the comment that it answers")
                .hint("leave out --path and --line"))
        }
        (None, Some(_)) => Err(Error::usage("a line needs a file").hint("pass --path too")),
        (_, Some(0)) => Err(Error::usage("lines are counted from 1")),
        (Some(path), _) if path.len() > PATH_BYTES => Err(text::too_large("--path", PATH_BYTES)),
        (Some(path), _) => {
            let ends_in = |changed: &&String| path.starts_with('/') && path.ends_with(&format!("/{changed}"));
            let changed = task.changed_paths().iter().filter(ends_in).max_by_key(|changed| changed.len());
            Ok(Some(changed.map_or(path, String::as_str).into()))
        }
        (None, None) => Ok(None),
    }
}
