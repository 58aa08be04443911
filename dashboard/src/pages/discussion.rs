//! What reviewers and authors have said on a task: each verdict's reason, then the comments by file and round.

use askama::Template;
use askama::filters::HtmlSafe;
use fairway_model::{Domain, Time, facts_of};
use fairway_rules::comments::{CommentState, comment_rows};
use fairway_state::Task;

use super::badges::{Badge, GOOD, IDLE, WAITING};
use super::markdown::Markdown;
use super::widgets::Page;
use crate::shown::ThreadRow;

/// Each text is whole, so the page is bounded by leaving texts out. The API has them all.
const MOST_BYTES: usize = 512 * 1024;

struct Reason {
    verdict: Badge,
    domain: Domain,
    at: Time,
    text: Markdown,
}

#[derive(Template)]
#[template(path = "parts/discussion.html")]
pub struct Discussion<'a> {
    p: Page<'a>,
    /// Newest first.
    reasons: Vec<Reason>,
    threads: Vec<ThreadRow>,
    open: usize,
    left_out: usize,
}

impl HtmlSafe for Discussion<'_> {}

impl<'a> Discussion<'a> {
    pub fn of(p: &Page<'a>, task: &Task) -> Option<Self> {
        let (mut bytes, mut left_out) = (0, 0);
        let mut fits = |size: usize| {
            // The markup around a text counts too.
            bytes += size + 500;
            left_out += usize::from(bytes > MOST_BYTES);
            bytes <= MOST_BYTES
        };
        let reasons = facts_of!(task, Reviewed).rev().filter_map(|review| {
            let text = p.markdown(review.reason.as_ref().filter(|reason| fits(reason.len()))?);
            let verdict = Badge::verdict(review.verdict);
            Some(Reason { verdict, domain: review.domain.clone(), at: review.created_at, text })
        });
        let reasons: Vec<_> = reasons.collect();
        let mut rows = comment_rows(task);
        let open = rows.iter().filter(|row| row.state != CommentState::Resolved).count();
        rows.retain(|row| fits(row.text.len() + row.replies.iter().map(|reply| reply.text.len()).sum::<usize>()));
        let threads: Vec<_> = rows.iter().map(|row| ThreadRow::of(row, Some(task), p.lens)).collect();
        (bytes > 0).then(|| Self { p: p.clone(), reasons, threads, open, left_out })
    }

    fn files(&self) -> impl Iterator<Item = &[ThreadRow]> {
        self.threads.chunk_by(|a, b| a.path == b.path)
    }

    fn badge(&self, thread: &ThreadRow) -> Badge {
        match thread.state {
            CommentState::Unanswered => Badge::new(WAITING, "Unanswered"),
            CommentState::Open => Badge::new(IDLE, "Open"),
            CommentState::Resolved => Badge::new(GOOD, "Resolved"),
        }
    }
}
