//! Relaying the reviews of the people whom the config maps to domains. Each verdict passes the rule that all others do.

use fairway_model::config::Forge;
use fairway_model::forge::{ForgeReview, PullRequest};
use fairway_model::git::Content;
use fairway_model::review::{Dismissal, Review, Verdict};
use fairway_model::{Caller, Domain, Event, Result, Time, facts_of, text};
use fairway_state::{Task, View};

use super::suppose;
use crate::decisions::comments::{Draft, Source, decide_comments, decide_verdict_comments};
use crate::decisions::verdict::{ReviewRequest, decide_verdict};
use crate::review::{domain_named, policy_of};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReviewState {
    Given(Verdict),
    Dismissed,
    /// It has comments, and no verdict.
    Commented,
}

/// A review that was submitted.
#[derive(Debug, Clone, PartialEq)]
pub struct PullReview {
    pub id: u64,
    pub account: String,
    pub state: ReviewState,
    pub commit: Option<String>,
    pub submitted_at: Time,
    pub body: String,
    pub comments: Vec<LineComment>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct LineComment {
    pub id: u64,
    pub text: String,
    pub path: Option<String>,
    pub line: Option<u32>,
    pub reply_to: Option<u64>,
}

/// The events so far, and the task as they would leave it.
struct Relay<'a> {
    view: View<'a>,
    caller: &'a Caller,
    pull: &'a PullRequest,
    reviews: &'a [PullReview],
    task: Task,
    events: Vec<Event>,
}

/// `reviews` are all of the pull request's, oldest first. `content_of` says what a commit changes.
pub fn decide_reviews(
    view: View<'_>,
    caller: &Caller,
    forge: &Forge,
    task: &Task,
    reviews: &[PullReview],
    content_of: &mut dyn FnMut(&str) -> Content,
) -> Result<Vec<Event>> {
    let Some(pull) = task.pull_request().filter(|_| !forge.reviewers.is_empty()) else { return Ok(Vec::new()) };
    let mut relay = Relay { view, caller, pull: pull.fact, reviews, task: task.clone(), events: Vec::new() };
    for review in reviews.iter().filter(|review| !review.account.eq_ignore_ascii_case(&pull.author)) {
        let domains: Vec<_> =
            forge.domains_of(&review.account).map(|it| domain_named(view, task, it.clone())).collect();
        // Asking git or the rule about a domain that the task does not need would only add noise.
        let policy = policy_of(view, task);
        let is_needed = |domain: &&Domain| policy.covers(domain) || policy.requirements.is_empty();
        let verdicts: Vec<_> =
            domains.iter().filter(is_needed).filter_map(|domain| relay.verdict(review, domain, content_of)).collect();
        relay.add(verdicts.iter().map(|verdict| Event::Reviewed(verdict.clone().into())).collect());
        if !domains.is_empty() {
            relay.add_comments(review, verdicts.first())?;
        }
    }
    relay.withdraw_dismissed();
    Ok(relay.events)
}

impl Relay<'_> {
    fn add(&mut self, events: Vec<Event>) {
        for event in events {
            self.events.push(suppose(self.view, self.caller, &mut self.task, event));
        }
    }

    fn source_of(&self, review: &PullReview) -> ForgeReview {
        ForgeReview { pull_request: self.pull.number, id: review.id }
    }

    /// Only an account's last word stands.
    fn last_word_of(&self, account: &str) -> Option<&PullReview> {
        self.reviews.iter().rfind(|it| it.account.eq_ignore_ascii_case(account) && it.state != ReviewState::Commented)
    }

    /// A review is relayed once, since GitHub can move an approval to a later commit. One of content that has not been
    /// routed waits until it is.
    fn verdict(
        &self,
        review: &PullReview,
        domain: &Domain,
        content_of: &mut dyn FnMut(&str) -> Content,
    ) -> Option<Review> {
        let (ReviewState::Given(verdict), Some(commit)) = (review.state, &review.commit) else { return None };
        let (task, source) = (&self.task, Some(self.source_of(review)));
        let is_relayed = facts_of!(task, Reviewed).any(|known| known.source == source && known.domain == *domain);
        if is_relayed || self.last_word_of(&review.account)?.id != review.id {
            return None;
        }
        let round = task.rounds.get(domain);
        let routed = round.and_then(|round| round.content.clone()).filter(|routed| routed.commit == *commit);
        let content = routed.unwrap_or_else(|| content_of(commit));
        let answers = match round.filter(|round| round.content.is_some()) {
            Some(round) => round.is_answered_by(Some(&content)),
            None => *commit == self.pull.head,
        };
        let falls_short = || self.is_overtaken(review, domain) || self.was_shown_a_part(review, &content);
        if !answers || verdict == Verdict::Approve && falls_short() {
            return None;
        }
        let request = ReviewRequest {
            reviewer: review.account.clone(),
            verdict,
            domain: Some(domain.clone()),
            reason: Some(review.body.clone()),
            commit: Some(commit.clone()),
        };
        let (verdict, _) = decide_verdict(self.view, self.caller, task, request, Some(content)).ok()?;
        Some(Review { source, ..verdict })
    }

    /// A pull request into another branch shows only what is above that branch. Work routed with `--base` is no more.
    fn was_shown_a_part(&self, review: &PullReview, content: &Content) -> bool {
        let mut seen = facts_of!(self.task, PullRequestSeen).filter(|seen| seen.number == self.pull.number);
        let first = seen.next();
        let then = seen.rfind(|seen| seen.created_at <= review.submitted_at).or(first);
        let trunk = self.task.sighting().and_then(|seen| seen.fact.trunk.as_ref());
        let mut wholes = facts_of!(self.task, GitSeen).filter_map(|seen| seen.fact.content.as_ref());
        let whole = wholes.find(|whole| whole.commit == content.commit);
        then.zip(trunk).is_some_and(|(then, trunk)| then.base != *trunk)
            && whole.is_none_or(|whole| whole.same_as(content))
    }

    /// An approval that arrives late answers neither new criteria nor an objection that was made after it.
    fn is_overtaken(&self, review: &PullReview, domain: &Domain) -> bool {
        let mut definitions = facts_of!(self.task, Defined);
        let first = definitions.next();
        let then = definitions.rfind(|it| it.created_at <= review.submitted_at).or(first);
        let is_later = |other: &PullReview| {
            other.state == ReviewState::Given(Verdict::Changes) && other.submitted_at > review.submitted_at
        };
        let objects = |known: fairway_model::Recorded<&Review>| {
            let came_later = match known.source {
                Some(source) => self.reviews.iter().any(|other| self.source_of(other) == source && is_later(other)),
                None => known.created_at > review.submitted_at,
            };
            known.domain == *domain && !known.approves() && came_later
        };
        then.is_some_and(|then| then.criteria() != self.task.criteria()) || facts_of!(self.task, Reviewed).any(objects)
    }

    /// What a review says is kept even if its verdict is not.
    fn add_comments(&mut self, review: &PullReview, verdict: Option<&Review>) -> Result<()> {
        let source = |kind: &str, id: u64| Source {
            id: format!("pull {} {kind} {id}", self.pull.number),
            author: review.account.clone(),
            written_at: Some(review.submitted_at),
        };
        let number_of = |id: u64| {
            let id = Some(source("comment", id).id);
            self.task.comments().find(|known| known.source_id == id).map(|known| known.number)
        };
        let is_a_reason = facts_of!(self.task, Reviewed).any(|known| known.source == Some(self.source_of(review)));
        let says_more = matches!(review.state, ReviewState::Commented | ReviewState::Given(Verdict::Changes));
        let body = Draft { source: Some(source("review", review.id)), ..Draft::new(&review.body) };
        let on_lines = review.comments.iter().map(|comment| {
            let reply_to = comment.reply_to.and_then(number_of);
            let path = text::given(comment.path.clone()).filter(|path| reply_to.is_none() && path.len() <= 1024);
            let line = comment.line.filter(|&line| line > 0 && path.is_some());
            Draft { path, line, reply_to, source: Some(source("comment", comment.id)), ..Draft::new(&comment.text) }
        });
        let drafts = (says_more && !is_a_reason).then_some(body).into_iter().chain(on_lines);
        let drafts = drafts.filter(|draft| !draft.text.trim().is_empty()).collect();
        let events = match verdict {
            Some(verdict) => decide_verdict_comments(&self.task, verdict, drafts)?,
            None => decide_comments(self.caller, &self.task, drafts)?,
        };
        self.add(events);
        Ok(())
    }

    /// Gitea also calls a review dismissed when its account gives another, so this goes by the account's last word.
    fn withdraw_dismissed(&mut self) {
        let standing = self.task.rounds.values().filter_map(|round| round.verdict.as_deref());
        let relayed = standing.filter(|it| it.source.is_some_and(|source| source.pull_request == self.pull.number));
        let dismissed = relayed.filter(|verdict| match self.last_word_of(&verdict.reviewer).map(|word| word.state) {
            Some(ReviewState::Given(now)) => verdict.approves() && now != Verdict::Approve,
            Some(ReviewState::Dismissed | ReviewState::Commented) | None => true,
        });
        let events = dismissed.map(|it| {
            Event::ReviewDismissed(Dismissal { domain: it.domain.clone(), reviewer: it.reviewer.clone() }.into())
        });
        self.add(events.collect());
    }
}
