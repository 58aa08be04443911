//! The news that review waits make.

use fairway_model::wakes::NewsKind;
use fairway_model::{NextStep, Occasion, Party, Stamp, Status, WaitId};
use fairway_state::{Round, Task, View};

use super::{Action, Cause, ReviewWait, ReviewWaitState, Wait, WaitKind, WaitState};
use crate::gates::{GateKind, gates_of};
use crate::live::live_window;
use crate::review::{policy_of, route_for};

/// When the last required review approved, if at least one is required and all have.
fn fully_approved(view: View<'_>, task: &Task) -> Option<Stamp> {
    task.approved_by(policy_of(view, task).required_domains()).filter(|approved| approved.seq > 0)
}

/// Whether a wake may advise merging and closing.
pub fn may_close_out(view: View<'_>, task: &Task) -> bool {
    let in_live_window = live_window(view, task).is_some_and(|window| window.open);
    task.status.is(Status::REVIEW) && !in_live_window && fully_approved(view, task).is_some()
}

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
        (ReviewWaitState::Pending, Action::AwaitReview) => {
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
    if let Some(reviewer) =
        reviewer.filter(|_| review.is_open() && round.clock().is_some() && review.action != Action::Reroute)
    {
        let key = row.wait_id.key(Occasion::Requested { round: number });
        row.causes.push(Cause { key, kind: NewsKind::ReviewRequested, actor: Some(Party::Role(reviewer)) });
    }
    row.domain = Some(review.domain);
    row
}

/// The row of an unfinished task whose required reviews have all approved.
pub(super) fn approved_row(view: View<'_>, task: &Task) -> Option<Wait> {
    let approved = fully_approved(view, task).filter(|_| !view.is_finished(task))?;
    let (id, author) = (task.id(), task.author_party());
    let mut row =
        Wait::new(WaitId::Approved(id.clone()), WaitKind::ReviewComplete, id.into(), author.clone(), approved.at);
    (row.state, row.waiting_on, row.wake_when) = (WaitState::Ready, "closeout".into(), "reviews_complete");
    row.fire(NewsKind::Approved, Occasion::Recorded { fact: approved.seq }, author.clone());
    let unmet: Vec<_> = gates_of(view, task).into_iter().filter(|gate| gate.stops()).collect();
    let (merge_ready, review_ready) = (NextStep::MergeReady(id.clone()), may_close_out(view, task));
    let as_ready_as_it_gets = task.status.is(Status::IN_PROGRESS) && !view.config.states.has(Status::REVIEW);
    let window = live_window(view, task).filter(|window| window.open);
    match unmet.iter().find(|gate| gate.kind != GateKind::Worktree).or(unmet.first()) {
        _ if window.is_some() => {
            let next = window.and_then(|window| window.suggested_command);
            row.advise(Action::AdvanceLiveWindow, "approved, with its live window still open", next);
        }
        Some(gate) => {
            let action =
                if gate.kind == GateKind::Worktree { Action::CommitChanges } else { Action::ResolveMergeBlockers };
            row.advise(action, format!("approved, and held back: {}", gate.detail), None);
            row.suggested_command = gate.suggested_command.clone();
        }
        None if review_ready || as_ready_as_it_gets => {
            row.advise(Action::RunMergeReady, "every required review has approved", Some(merge_ready.clone()))
        }
        None => {
            let reason = format!("every required review has approved, but the task is {}", task.status);
            row.advise(Action::InspectTask, reason, Some(NextStep::ShowTask(id.clone())));
        }
    }
    row.prompt_command = Some(if review_ready { merge_ready } else { NextStep::ListReviewWaits(id.clone()) });
    if review_ready {
        row.fire(
            NewsKind::Approved,
            Occasion::ReviewReady { approval: approved.seq, status: task.status_since.seq },
            author,
        );
    }
    Some(row)
}
