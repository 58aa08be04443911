//! What each condition of `wait add --on` means. Each is evaluated from facts alone.

use fairway_model::live::Phase;
use fairway_model::sessions::SessionStatus;
use fairway_model::tasks::CheckpointState;
use fairway_model::waits::{About, AddedWait, Condition, MonitorKind};
use fairway_model::{Domain, Event, Party, SessionId, Stamp, Status, Time};
use fairway_state::{Added, Presence, Task, View};

use super::{ReviewWaitState, review_waits};
use crate::live::live_window;
use crate::liveness::{SessionState, memory_stale_at, session_state};
use crate::review::{lapse_of, policy_of};

pub(super) enum Evaluation {
    /// `since` is the fact that made it true, which tells one firing from the next.
    Holds {
        since: Stamp,
        reason: String,
    },
    NotYet,
    Never {
        reason: String,
    },
}

type Held = Option<(Stamp, String)>;

pub(super) fn evaluate(view: View<'_>, added: &Added, task: Option<&Task>, expires_at: Option<Time>) -> Evaluation {
    let (wait, asked) = (&added.wait.fact, added.wait.stamp());
    let sessions = || watched_sessions(view, wait, task);

    let held = match wait.condition {
        Condition::ReviewsComplete => task.and_then(|task| reviews_complete(view, task, wait)),
        Condition::Landed => task
            .and_then(|task| Some((task.landing()?, format!("{} is on {}", task.id(), task.sighting()?.trunk_name())))),
        Condition::ReviewNotificationFailed => task.and_then(|task| notification_failed(view, task, wait)),
        Condition::CompletionHandbackReady => task
            .and_then(|task| task.open_handbacks().last())
            .map(|handback| (handback.stamp(), format!("work was handed back to {}", handback.to_role))),
        Condition::TaskUnblocked => task.and_then(|task| unblocked(view, task)),
        Condition::ApprovalRequired => task.and_then(|task| approval_required(view, task)),
        Condition::LiveWindowDeadlineMissed => {
            task.and_then(|task| live_window(view, task)).filter(|window| window.missed).map(|window| {
                (
                    Stamp { at: window.deadline.unwrap_or(view.now), ..window.fact },
                    format!("phase {} missed its deadline", window.phase),
                )
            })
        }
        Condition::ProviderSessionCompleted => {
            let ends = sessions().map(|(id, presence)| {
                presence.ended.as_ref().map(|end| (end.stamp(), format!("session {id} is over: {}", end.status)))
            });
            finished_among(ends, asked)
        }
        Condition::ProviderSessionBlocked => sessions().find_map(|(id, presence)| {
            Some((blocked_since(presence, task, asked)?, format!("session {id} is blocked")))
        }),
        Condition::ProviderSessionStale => {
            let recent = |presence: &Presence| {
                presence.ended.as_ref().is_none_or(|end| end.id > asked.seq)
                    || sessions().all(|(_, other)| other.ended.is_some())
            };
            let stale = sessions().find(|(_, presence)| {
                session_state(view, presence).is_some_and(SessionState::is_lost) && recent(presence)
            });
            stale.map(|(id, presence)| (presence.last_seen, format!("session {id} is stale")))
        }
        Condition::CiFinished => monitor_finished(task, wait, Some(MonitorKind::Ci), asked),
        Condition::DeployFinished => monitor_finished(task, wait, Some(MonitorKind::Deploy), asked),
        Condition::UatFinished => monitor_finished(task, wait, Some(MonitorKind::Uat), asked),
        Condition::MonitorFinished => monitor_finished(task, wait, None, asked),
        Condition::TrackMemoryStale => {
            let track = wait.track_id.as_ref().and_then(|id| view.track(id));
            let refreshed = track.and_then(|track| track.refreshed).unwrap_or(asked);
            memory_stale_at(view, refreshed.at)
                .filter(|&at| view.has_passed(at))
                .map(|at| (Stamp { at, ..refreshed }, "the track's memory is stale".into()))
        }
        Condition::Answer => added.answer.as_ref().map(|answer| (answer.stamp(), "the question was answered".into())),
        Condition::Manual => {
            expires_at.filter(|&at| view.has_passed(at)).map(|at| (Stamp { at, ..asked }, "its time has come".into()))
        }
    };
    let ended = wait.session_id.as_ref().filter(|_| {
        wait.condition.about() == About::Session && sessions().all(|(_, presence)| presence.ended.is_some())
    });
    match (held, ended) {
        (Some((since, reason)), _) => Evaluation::Holds { since, reason },
        (None, Some(id)) => {
            Evaluation::Never { reason: format!("{} will not come true, because session {id} is over", wait.condition) }
        }
        (None, None) => Evaluation::NotYet,
    }
}

/// The session that the wait names, else those on its task.
fn watched_sessions<'w>(
    view: View<'w>,
    wait: &'w AddedWait,
    task: Option<&'w Task>,
) -> impl Iterator<Item = (&'w SessionId, &'w Presence)> {
    let named = wait.session_id.as_ref().and_then(|id| view.session_of(&Party::Session(id.clone())));
    let attached = task.filter(|_| wait.session_id.is_none()).map(|task| view.sessions_attached(task.id()));
    named.into_iter().chain(attached.into_iter().flatten()).map(|(id, presence, _)| (id, presence))
}

fn reviews_complete(view: View<'_>, task: &Task, wait: &AddedWait) -> Held {
    let policy = policy_of(view, task);
    let domains: Vec<_> =
        wait.domain.as_ref().map_or_else(|| policy.required_domains().collect(), |domain| vec![domain]);
    let reason = if domains.is_empty() { "no review is required" } else { "the reviews have approved" };
    let stands = |domain: &&Domain| task.rounds.get(*domain).is_some_and(|round| lapse_of(task, round).is_none());
    domains.iter().all(stands).then_some(())?;
    Some((task.approved_by(domains)?, reason.into()))
}

fn notification_failed(view: View<'_>, task: &Task, wait: &AddedWait) -> Held {
    let mut rows = review_waits(view, task)
        .into_iter()
        .filter(|row| wait.domain.as_ref().is_none_or(|domain| *domain == row.domain));
    let row = rows.find(|row| row.state == ReviewWaitState::NotificationFailed)?;
    let seq = task.rounds.get(&row.domain).and_then(|round| round.failing_since).unwrap_or(0);
    Some((
        Stamp { seq, at: row.last_notified_at.unwrap_or_default() },
        format!("{} could not be asked for its review", row.domain),
    ))
}

fn unblocked(view: View<'_>, task: &Task) -> Held {
    let stuck = task.status.is(Status::BLOCKED) || task.status.is(Status::CANCELLED);
    let blocked = task
        .facts
        .iter()
        .rfind(|fact| matches!(&fact.event, Event::StatusChanged(change) if change.to_status.is(Status::BLOCKED)));
    let since = Stamp { seq: blocked.map_or(0, |fact| fact.seq), at: task.status_since.at };
    (!stuck && view.holds(task).is_empty()).then(|| (since, format!("nothing blocks {}", task.id())))
}

fn approval_required(view: View<'_>, task: &Task) -> Held {
    if view.is_finished(task) {
        return None;
    }
    let asking = [CheckpointState::AwaitingInput, CheckpointState::Review];
    let checkpoint = task.checkpoints().next_back().filter(|checkpoint| asking.contains(&checkpoint.state));
    let checkpoint =
        checkpoint.map(|checkpoint| (checkpoint.stamp(), format!("the newest checkpoint is {}", checkpoint.state)));
    let handback = || task.open_handbacks().filter(|handback| handback.approval_boundary.is_some()).last();
    let window =
        || live_window(view, task).filter(|window| matches!(window.phase, Phase::PacketReady | Phase::ApprovalsReady));
    let review = || {
        let open = review_waits(view, task).into_iter().filter(|row| row.blocking && row.is_open());
        open.filter_map(|row| task.rounds.get(&row.domain)?.asked).max()
    };
    checkpoint
        .or_else(|| Some((handback()?.stamp(), "a handback names an approval boundary".into())))
        .or_else(|| Some((window()?.fact, "the live window is not authorised yet".into())))
        .or_else(|| Some((review()?, "a required review was asked for".into())))
}

/// One that finished after the wait began, or the last to finish when none is still going.
fn finished_among(ends: impl Iterator<Item = Held>, asked: Stamp) -> Held {
    let ends: Vec<_> = ends.collect();
    let all_over = ends.iter().all(Option::is_some);
    ends.into_iter().flatten().max().filter(|(end, _)| all_over || end.seq > asked.seq)
}

fn monitor_finished(task: Option<&Task>, wait: &AddedWait, kind: Option<MonitorKind>, asked: Stamp) -> Held {
    let runs = task?.monitors.iter().filter(|run| {
        kind.is_none_or(|kind| kind == run.monitor.kind)
            && wait.monitor_id.as_ref().is_none_or(|id| *id == run.monitor.monitor_id)
    });
    finished_among(
        runs.map(|run| {
            run.result.as_ref().map(|end| (end.stamp(), format!("monitor {} finished: {}", end.monitor_id, end.result)))
        }),
        asked,
    )
}

/// It says so, or it failed, or the task that it works on is blocked or awaits input.
fn blocked_since(presence: &Presence, task: Option<&Task>, asked: Stamp) -> Option<Stamp> {
    let Some(session) = presence.live_session() else {
        return presence
            .ended
            .as_ref()
            .filter(|end| end.status == SessionStatus::Failed && end.id > asked.seq)
            .map(|end| end.stamp());
    };
    let blocked = task.filter(|task| task.status.is(Status::BLOCKED)).map(|task| task.status_since);
    let checkpoint = task
        .and_then(|task| task.checkpoints().next_back())
        .filter(|checkpoint| checkpoint.state == CheckpointState::AwaitingInput);
    Some(presence.registered)
        .filter(|_| session.status == SessionStatus::Blocked)
        .or(blocked)
        .or(checkpoint.map(|checkpoint| checkpoint.stamp()))
}
