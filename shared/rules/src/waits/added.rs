//! Waits added by hand, as rows.

use fairway_model::waits::{Condition, Settled};
use fairway_model::wakes::NewsKind;
use fairway_model::{NextStep, Occasion, Party, Subject};
use fairway_state::{Added, Mailbox, Task, View};

use super::conditions::{Evaluation, evaluate};
use super::{Action, Cause, Wait, WaitKind, WaitState};
use crate::reach::address_named;

pub fn added_row(view: View<'_>, subject: &Subject, task: Option<&Task>, mailbox: &Mailbox, added: &Added) -> Wait {
    let (wait, id) = (&added.wait, added.wait_id());
    let mut row = Wait::new(id.clone(), WaitKind::Generic, subject.clone(), wait.waiter.clone(), wait.created_at);
    (row.track_id, row.domain) = (wait.track_id.clone(), wait.domain.clone());
    (row.waiting_on, row.wake_when) = (wait.condition.to_string(), wait.condition.as_str());
    row.address = wait.target.as_deref().map(|target| address_named(view, wait.provider.as_deref(), target));
    row.question = wait.reason.clone().filter(|_| wait.condition == Condition::Answer);
    row.answer = added.answer.as_ref().and_then(|answer| answer.text.clone());
    match wait.deadline {
        Some(deadline) => row.expire(Some(deadline), wait.deadline_source.as_deref().unwrap_or("manual")),
        None => row.expire(view.config.response_due(wait.created_at), "notification_ack_timeout"),
    }
    if let Some(closed) = &added.closed {
        let cancelled = closed.how == Settled::Cancelled;
        row.settle(
            if cancelled { WaitState::Cancelled } else { WaitState::Acknowledged },
            closed.text.as_deref().unwrap_or(closed.how.as_str()),
        );
        (row.since, row.acknowledged_at) = (closed.created_at, Some(closed.created_at).filter(|_| !cancelled));
        row.announce(NewsKind::Settled, Occasion::Closed);
        return row;
    }
    evaluate_into(view, &mut row, task, added);
    let failed = |cause: &Cause| {
        let mut attempts = mailbox.attempts(&cause.key).filter(|wake| wake.recipient == wait.waiter);
        attempts.next_back().is_some_and(|wake| wake.state.is_failure()) && !mailbox.was_told(&wait.waiter, &cause.key)
    };
    if row.causes.iter().any(failed) {
        row.state = WaitState::NotificationFailed;
        row.reason += ", and its wake failed";
    }
    for note in wait.reason.iter().chain(&wait.next_action) {
        row.reason = format!("{}: {note}", row.reason);
    }
    if row.state == WaitState::Ready {
        row.suggested_command = wait.suggested_command.clone().map(NextStep::Typed).or(row.suggested_command);
    }
    row
}

fn evaluate_into(view: View<'_>, row: &mut Wait, task: Option<&Task>, added: &Added) {
    let (wait, id) = (&added.wait, row.wait_id.clone());
    let (acknowledge, expired) = (Some(NextStep::Acknowledge(id.clone())), view.has_passed(row.expires_at));
    let finished = task.filter(|task| view.is_finished(task));
    match (evaluate(view, added, task, row.expires_at), finished) {
        (Evaluation::Holds { since, reason }, _) => {
            (row.state, row.since) = (WaitState::Ready, since.at.max(wait.created_at));
            row.advise(Action::Resume, reason, acknowledge);
            row.fire(NewsKind::Ready, Occasion::CameTrue { fact: since.seq }, wait.waiter.clone());
        }
        (Evaluation::NotYet, Some(task)) if expired || !wait.condition.outlives_its_task() => {
            (row.state, row.since) = (WaitState::Stale, task.status_since.at.max(wait.created_at));
            let reason = format!("{} did not come true, and {} is {}", wait.condition, task.id(), task.status);
            row.advise(Action::InspectWait, reason, acknowledge);
            row.fire(NewsKind::Stale, Occasion::Overtaken { fact: task.status_since.seq }, wait.waiter.clone());
        }
        (Evaluation::Never { reason }, _) => {
            row.state = WaitState::Stale;
            row.advise(Action::InspectWait, reason, acknowledge);
            row.fire(NewsKind::Stale, Occasion::Impossible, wait.waiter.clone());
        }
        (Evaluation::NotYet, _) => {
            row.advise(
                Action::AwaitCondition,
                format!("waiting for {}", wait.condition),
                Some(NextStep::Await(id.clone())),
            );
            if expired {
                (row.state, row.since) = (WaitState::Stale, row.expires_at.unwrap_or(row.since));
                row.advise(Action::InspectWait, format!("the deadline passed without {}", wait.condition), acknowledge);
                row.fire(NewsKind::Stale, Occasion::Expired, wait.waiter.clone());
            }
            if wait.condition == Condition::Answer {
                let answer = NextStep::Answer(id.clone());
                (row.action, row.suggested_command) = (Action::AnswerQuestion, Some(answer));
                // An ack would withdraw the question.
                row.prompt_command = Some(NextStep::Await(id.clone()));
                (row.next_actor, row.reason) = (Party::Escalation.into(), "a question awaits its answer".into());
                row.causes.push(Cause {
                    key: id.key(Occasion::Question),
                    kind: NewsKind::Question,
                    actor: Some(Party::Escalation),
                });
            }
        }
    }
}
