//! What reviewers and authors have said on a task: each verdict's reason, then the comments by file and round.

use askama::Template;
use askama::filters::HtmlSafe;
use fairway_model::review::Review;
use fairway_model::{Domain, Recorded, TaskId, Time, facts_of};
use fairway_rules::comments::{CommentRow, CommentState, comment_rows};
use fairway_state::Task;

use crate::pages::badges::{Badge, GOOD, IDLE, WAITING};
use crate::pages::markdown::Markdown;
use crate::pages::widgets::Page;
use crate::shown::ThreadRow;

/// Each text is whole, so a part is bounded by leaving texts out. The API has them all.
const MOST_BYTES: usize = 300 * 1024;

struct Reason {
    verdict: Badge,
    domain: Domain,
    at: Time,
    text: Markdown,
    /// The work has gone back to its reviewer since.
    is_sent_back: bool,
}

#[derive(Template)]
#[template(path = "parts/discussion.html")]
pub struct Discussion<'a> {
    p: Page<'a>,
    task: TaskId,
    /// Whether it is the part that the author has yet to satisfy.
    is_asked: bool,
    /// Newest first.
    reasons: Vec<Reason>,
    threads: Vec<ThreadRow>,
    left_out: usize,
}

impl HtmlSafe for Discussion<'_> {}

impl<'a> Discussion<'a> {
    /// What reviewers have asked for and not approved since, and then the rest.
    pub fn of(p: &Page<'a>, task: &Task) -> [Option<Self>; 2] {
        let (is_open, reviews) = (!p.view.is_finished(task), Vec::from_iter(facts_of!(task, Reviewed).rev()));
        let still_asks = |domain: &Domain| {
            let newest = reviews.iter().find(|review| review.domain == *domain);
            newest.filter(|review| is_open && !review.approves()).map(|review| review.id)
        };
        let (asked, others): (Vec<_>, Vec<_>) = reviews.iter().partition(|it| still_asks(&it.domain) == Some(it.id));
        let is_asked = |row: &CommentRow| match row.state {
            CommentState::Unanswered => is_open,
            CommentState::Open => row.domain.as_ref().and_then(still_asks).is_some(),
            CommentState::Resolved => false,
        };
        let (open, settled) = comment_rows(task).into_iter().partition(is_asked);
        [Self::part(p, task, true, asked, open), Self::part(p, task, false, others, settled)]
    }

    fn part(
        p: &Page<'a>,
        task: &Task,
        is_asked: bool,
        reviews: Vec<&Recorded<&Review>>,
        mut rows: Vec<CommentRow>,
    ) -> Option<Self> {
        let (mut bytes, mut left_out) = (0, 0);
        let mut fits = |size: usize| {
            // The markup around a text counts too.
            bytes += size + 500;
            left_out += usize::from(bytes > MOST_BYTES);
            bytes <= MOST_BYTES
        };
        let reasons = reviews.into_iter().filter_map(|review| {
            let reason = review.reason.as_deref().or(is_asked.then_some(""));
            Some(Reason {
                text: p.markdown(reason.filter(|reason| fits(reason.len()))?),
                verdict: Badge::verdict(review.verdict),
                domain: review.domain.clone(),
                at: review.created_at,
                is_sent_back: is_asked
                    && task.rounds.get(&review.domain).is_some_and(|it| it.verdict.is_none() && it.clock().is_some()),
            })
        });
        let reasons: Vec<_> = reasons.collect();
        rows.retain(|row| fits(row.text.len() + row.replies.iter().map(|reply| reply.text.len()).sum::<usize>()));
        let threads: Vec<_> = rows.iter().map(|row| ThreadRow::of(row, Some(task), p.lens)).collect();
        (bytes > 0).then(|| Self { p: p.clone(), task: task.id().clone(), is_asked, reasons, threads, left_out })
    }

    fn files(&self) -> impl Iterator<Item = &[ThreadRow]> {
        self.threads.chunk_by(|a, b| a.path == b.path)
    }

    fn open(&self) -> usize {
        self.threads.iter().filter(|thread| thread.state != CommentState::Resolved).count()
    }

    fn badge(&self, thread: &ThreadRow) -> Badge {
        match thread.state {
            CommentState::Unanswered => Badge::new(WAITING, "Unanswered"),
            CommentState::Open => Badge::new(IDLE, "Open"),
            CommentState::Resolved => Badge::new(GOOD, "Resolved"),
        }
    }
}
