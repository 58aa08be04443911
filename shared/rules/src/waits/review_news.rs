//! The news that review waits make.

use fairway_model::wakes::NewsKind;
use fairway_model::{Domain, NextStep, Occasion, Party, Role, Span, Stamp};
use fairway_state::{Round, Task, View};

use super::{Action, Cause, ReviewWait, ReviewWaitState, Wait, WaitKind, WaitState};

use crate::review::route_for;

/// An agent is often started just after its work arrives, so a person is not told at once that there is none.
pub(super) const TIME_TO_START: Span = Span::seconds(60);

pub(super) fn review_row(view: View<'_>, task: &Task, review: ReviewWait) -> Wait {
    let unasked = Round::default();
    let round = task.rounds.get(&review.domain).map_or(&unasked, Box::as_ref);
    let created_at = round.asked.or(round.clock()).unwrap_or(task.status_since).at;
    let mut row =
        Wait::new(review.wait_id.clone(), WaitKind::Review, task.id().into(), Party::coordinator(), created_at);
    let reviewer = route_for(view, task, &review.domain).map(|route| route.reviewer);
    (row.waiting_actor, row.waiting_on) = (Party::Role(task.owner.clone()), review.domain.to_string());
    (row.blocking, row.delivery_status, row.wake_when) =
        (review.blocking, Some(review.status), "stale, failed or answered");
    row.since = round.clock().map_or(created_at, |clock| clock.at);
    row.expire(review.expected_response_at, "notification_ack_timeout");
    row.advise(review.action, review.reason.clone(), review.suggested_command.clone());
    row.commit_sha = round.content.as_ref().map(|content| content.commit.clone());
    row.outcome = review.verdict.map(|verdict| verdict.as_str());
    let number = review.round;
    match (review.state, review.action) {
        (ReviewWaitState::Pending, _) if round.clock().is_none() => row.next_actor = task.owner.clone().into(),
        (ReviewWaitState::Pending, _) if matches!(review.suggested_command, Some(NextStep::AwaitTask(_))) => {
            row.next_actor = reviewer.clone().unwrap_or_else(|| review.domain.as_role()).into()
        }
        (ReviewWaitState::Pending, _) => {}
        (ReviewWaitState::Stale, _) => {
            (row.state, row.since) = (WaitState::Stale, review.expected_response_at.unwrap_or(row.since));
            let clock = round.clock().unwrap_or_default().seq;
            row.fire(NewsKind::ReviewStale, Occasion::ReviewStale { round: number, fact: clock }, Party::coordinator());
        }
        (ReviewWaitState::NotificationFailed, _) => {
            row.state = WaitState::NotificationFailed;
            let first = round.failing_since.unwrap_or(0);
            row.fire(
                NewsKind::ReviewFailed,
                Occasion::ReviewFailed { round: number, fact: first },
                Party::coordinator(),
            );
        }
        (ReviewWaitState::Resolved, Action::AddressReviewChanges) => {
            (row.state, row.since) = (WaitState::Ready, review.resolved_at.unwrap_or(row.since));
            row.fire(
                NewsKind::ChangesRequested,
                Occasion::ChangesRequested { round: number, fact: round.verdict_since },
                task.author_party(),
            );
        }
        (ReviewWaitState::Resolved | ReviewWaitState::Cancelled, _) => {
            row.state = if review.state == ReviewWaitState::Resolved { WaitState::Ready } else { WaitState::Cancelled };
            (row.settled, row.since) = (true, review.resolved_at.unwrap_or(row.since));
            let occasion = match row.state {
                WaitState::Cancelled => Occasion::ReviewCancelled { round: number },
                _ => Occasion::ReviewResolved { round: number },
            };
            row.announce(NewsKind::Settled, occasion);
        }
    }
    if row.is_stuck() && !row.blocking {
        row.causes.clear();
    }
    if let Some(reviewer) = reviewer.filter(|_| {
        review.is_open() && round.clock().is_some() && !(review.action == Action::Reroute && review.is_to_the_author)
    }) {
        let key = row.wait_id.key(request_of(round));
        row.causes.push(Cause { key, kind: NewsKind::ReviewRequested, actor: Some(Party::Role(reviewer)) });
    }

    if let Some(Stamp { seq, .. }) = stuck_from(view, round, &review).filter(|stuck| view.has_passed(stuck.at)) {
        let key = row.wait_id.key(Occasion::ReviewStuck { round: number, fact: seq });
        row.causes.push(Cause { key, kind: NewsKind::ReviewStuck, actor: Some(Party::Escalation) });
    }

    row.domain = Some(review.domain);
    row
}

/// The occasion of the round's request. A nudge makes it news again.
pub(crate) fn request_of(round: &Round) -> Occasion {
    match round.nudged {
        Some(nudge) => Occasion::Nudged { round: round.number(), fact: nudge.seq },
        None => Occasion::Requested { round: round.number() },
    }
}

/// From when only a person can move the review on, with the fact that tells this time from any other.
fn stuck_from(view: View<'_>, round: &Round, review: &ReviewWait) -> Option<Stamp> {
    let clock = round.clock().filter(|_| review.blocking && review.is_open())?;
    let asked = round.waiting_nudge().unwrap_or(clock);
    let at = match (review.state, review.is_owed, review.hearing.is_some()) {
        (ReviewWaitState::NotificationFailed, ..) => {
            return Some(Stamp { seq: round.failing_since.unwrap_or(clock.seq), at: clock.at });
        }
        _ if review.action == Action::Reroute => asked.at,
        (_, true, false) => {
            (asked.at + TIME_TO_START).min(view.config.response_due(asked.at).unwrap_or(asked.at + TIME_TO_START))
        }
        (_, true, true) | (_, false, false) => view.config.response_due(asked.at)?,
        // The coordinator can nudge.
        (_, false, true) => return None,
    };
    Some(Stamp { at, ..asked })
}

impl Wait {
    /// Makes a review's row what it is to the reviewer, whatever it advises the coordinator.
    pub(crate) fn put_to_its_reviewer(&mut self, view: View<'_>, task: &Task) {
        let Some(domain) = self.domain.clone() else { return };
        let (reviewer, step) = verdict_step(view, task, &domain);
        self.advise(Action::GiveReview, format!("{domain} is asked to review {}", task.id()), Some(step));
        self.next_actor = reviewer.into();
    }
}

/// Who is asked for `domain`'s verdict, and how it gives one.
pub(crate) fn verdict_step(view: View<'_>, task: &Task, domain: &Domain) -> (Role, NextStep) {
    let reviewer = route_for(view, task, domain).map_or(domain.as_role(), |route| route.reviewer);
    let commit = task.rounds.get(domain).and_then(|round| Some(round.content.as_ref()?.commit.clone()));
    (reviewer.clone(), NextStep::GiveVerdict { task: task.id().clone(), domain: domain.clone(), reviewer, commit })
}
