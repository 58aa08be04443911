//! Completion handbacks: finished work, passed to whoever acts next.

use fairway_model::review::{NotificationState, ReviewStatus};
use fairway_model::waits::Handback;
use fairway_model::wakes::NewsKind;
use fairway_model::{NextStep, Occasion, Party, Recorded, WaitId, facts_of};
use fairway_state::{Task, View};

use super::{Action, Wait, WaitKind, WaitState};

pub(crate) fn handback_row(view: View<'_>, task: &Task, handback: &Recorded<&Handback>) -> Wait {
    let (id, seq, to) = (task.id(), handback.id, &handback.to_role);
    let next_actor = Party::Role(to.clone());
    let mut row = Wait::new(
        WaitId::Handback(seq),
        WaitKind::CompletionHandback,
        id.into(),
        next_actor.clone(),
        handback.created_at,
    );
    (row.waiting_actor, row.waiting_on, row.wake_when) =
        (Party::Role(handback.from_role.clone()), to.to_string(), "completion_handback_ready");
    let notices = facts_of!(task, Notified).filter(|notice| notice.handoff_id == Some(seq));
    let notice = notices.filter_map(|notice| Some((notice.state.review_status()?, notice.stamp()))).next_back();
    let ready_key = row.wait_id.key(Occasion::Ready);
    let arrived = task.mailbox.attempts(&ready_key).any(|wake| wake.reached(&next_actor));
    let (status, clock) = notice.unwrap_or((ReviewStatus::HandoffRecorded, handback.stamp()));
    let status = if arrived && status != ReviewStatus::ReviewAcknowledged {
        ReviewStatus::NotificationDelivered
    } else {
        status
    };
    row.delivery_status = Some(status);
    let deliver = NextStep::RecordNotification {
        task: id.clone(),
        domain: to.as_domain(),
        handback: Some(seq),
        state: NotificationState::NotificationDelivered,
    };
    let due = view.config.response_due(clock.at);
    match status {
        _ if task.is_superseded(seq) => row.settle(WaitState::Cancelled, "it was superseded"),
        _ if task.is_taken_up(handback) || status == ReviewStatus::ReviewAcknowledged => {
            row.settle(WaitState::Acknowledged, format!("{to} has taken it up"))
        }
        _ if view.is_finished(task) && (!task.is_still_to_tell(handback) || view.has_passed(due)) => {
            row.settle(WaitState::Cancelled, format!("the task is {}", task.status))
        }
        ReviewStatus::NotificationDelivered => {
            row.state = WaitState::Ready;
            row.advise(
                Action::ActOnHandback,
                format!("{to} was told: {}", handback.next_action),
                Some(NextStep::Acknowledge(row.wait_id.clone())),
            );
            row.announce(NewsKind::Ready, Occasion::Ready);
        }
        ReviewStatus::NotificationFailed => {
            (row.state, row.since) = (WaitState::NotificationFailed, clock.at);
            row.advise(Action::DeliverHandback, format!("{to} could not be told of the handback"), Some(deliver));
            row.fire(NewsKind::Failed, Occasion::Failed, Party::coordinator());
        }
        _ => {
            row.expire(due, "notification_ack_timeout");
            row.state = WaitState::Ready;
            row.advise(
                Action::ActOnHandback,
                format!("handed back to {to}: {}", handback.next_action),
                Some(NextStep::Acknowledge(row.wait_id.clone())),
            );
            row.fire(NewsKind::Ready, Occasion::Ready, next_actor);
            if let Some(due) = due.filter(|&due| view.has_passed(due)) {
                (row.state, row.since) = (WaitState::Stale, due);
                row.advise(
                    Action::EscalateHandback,
                    format!("there is still no proof that {to} was told of the handback"),
                    Some(deliver),
                );
                row.fire(NewsKind::Stale, Occasion::Stale { fact: clock.seq }, Party::coordinator());
            }
        }
    }
    row
}
