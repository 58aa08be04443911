//! A task's comments, as threads. They are folded when asked for, since most questions never read them.

use fairway_model::review::{Comment, CommentNumber, Review};
use fairway_model::{Event, Fact, Recorded, Stamp, facts_of};

use super::Task;

#[derive(Debug, Clone)]
pub struct Thread<'a> {
    pub first: Recorded<&'a Comment>,
    pub replies: Vec<Recorded<&'a Comment>>,
    /// By whom, and when.
    pub resolved: Option<(&'a str, Stamp)>,
}

impl<'a> Thread<'a> {
    pub fn is_open(&self) -> bool {
        self.resolved.is_none()
    }

    pub fn last(&self) -> &Recorded<&'a Comment> {
        self.replies.last().unwrap_or(&self.first)
    }

    /// It is open, and a reviewer or whoever began it has had the last word since reviews began.
    pub fn needs_answer(&self) -> bool {
        let last = self.last();
        let presses = last.domain.is_some() || last.author == self.first.author;
        self.is_open() && last.round.is_some() && !last.by_author && presses
    }
}

impl Task {
    /// Replies too, oldest first.
    pub fn comments(&self) -> impl DoubleEndedIterator<Item = Recorded<&Comment>> {
        facts_of!(self, Commented)
    }

    /// Oldest first. A reply opens a resolved thread again, and an approval resolves its domain's earlier threads.
    pub fn threads(&self) -> Vec<Thread<'_>> {
        let mut threads: Vec<Thread<'_>> = Vec::new();
        let place_of = |threads: &[Thread<'_>], number: CommentNumber| {
            threads.binary_search_by_key(&number, |thread| thread.first.number).ok()
        };
        for fact in &self.facts {
            match &fact.event {
                Event::Commented(comment) => match comment.reply_to.and_then(|number| place_of(&threads, number)) {
                    Some(place) => {
                        threads[place].replies.push(fact.recorded(comment));
                        threads[place].resolved = None;
                    }
                    None => threads.push(Thread { first: fact.recorded(comment), replies: Vec::new(), resolved: None }),
                },
                Event::CommentResolved(resolution) => {
                    if let Some(place) = place_of(&threads, resolution.number) {
                        threads[place].resolved = Some((&resolution.by, fact.stamp()));
                    }
                }
                Event::Reviewed(review) if review.approves() => {
                    for thread in threads.iter_mut().filter(|it| it.first.domain.as_ref() == Some(&review.domain)) {
                        thread.resolved.get_or_insert((&review.reviewer, fact.stamp()));
                    }
                }
                _ => {}
            }
        }
        threads
    }

    /// The threads that its author has yet to answer.
    pub fn unanswered_comments(&self) -> Vec<CommentNumber> {
        self.threads().iter().filter(|thread| thread.needs_answer()).map(|thread| thread.first.number).collect()
    }

    /// Each domain's verdict that does not approve, and that no new request has followed.
    pub fn objections(&self) -> impl Iterator<Item = &Recorded<Review>> {
        self.rounds.values().filter_map(|round| round.verdict.as_deref()).filter(|review| !review.approves())
    }

    /// Whether an author has committed, run a check or answered since the last objection.
    pub fn is_reworked(&self) -> bool {
        let Some(review) = self.objections().max_by_key(|review| review.id) else { return true };
        // A commit that was seen before the verdict is no answer to it.
        let seen_then = facts_of!(self, GitSeen).rfind(|seen| seen.id < review.id);
        let mut known = review.content.iter().chain(seen_then.and_then(|seen| seen.fact.content.as_ref())).peekable();
        let has_changed = known.peek().is_some() && self.sighting().is_some_and(|now| !known.any(|it| now.covers(it)));
        let is_by_author = |fact: &Fact| match &fact.event {
            Event::Commented(comment) => comment.by_author,
            Event::Evidence(evidence) if evidence.ci.is_none() => {
                fact.role.as_ref().is_none_or(|role| self.is_author(role.as_str()))
            }
            _ => false,
        };
        has_changed || self.facts.iter().rev().take_while(|fact| fact.seq > review.id).any(is_by_author)
    }

    /// Whether reviewers have said something that its author has yet to act on.
    pub fn has_review_to_read(&self) -> bool {
        !self.unanswered_comments().is_empty() || !self.is_reworked() && self.objections().any(|it| it.reason.is_some())
    }
}
