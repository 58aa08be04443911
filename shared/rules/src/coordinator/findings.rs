//! Where the record and the work have drifted apart.

use fairway_model::config::after;
use fairway_model::git::Standing;
use fairway_model::sessions::ParkReason;
use fairway_model::tasks::EvidenceResult;
use fairway_model::{NextStep, Party, Role, Status, Time, text};
use fairway_state::{Round, Task, View};

use super::action::finishing_command;
use super::repeats::exhausted_budget;
use super::{Class, PlanAction};
use crate::gates::{check_to_run, once_committed};
use crate::liveness::SessionState;
use crate::sessions::SessionRow;
use crate::tasks::{awaited_input, checkpoint_row, input_step};
use crate::waits::Action;

/// `waiting` says that the task has a wait open, which accounts for its being quiet.
pub(super) fn task_findings(view: View<'_>, task: &Task, waiting: bool) -> Vec<PlanAction> {
    let working = task.status.is(Status::IN_PROGRESS) && !waiting;
    let own =
        working.then(|| [abandoned_claim(view, task), undecided_status(view, task)]).into_iter().flatten().flatten();
    own.chain(outrun_request(view, task))
        .chain(checkpoint_finding(view, task))
        .chain(exhausted_budget(view, task))
        .map(|finding| finding.on(task.id()))
        .collect()
}

fn last_sign_of_work(view: View<'_>, task: &Task) -> Time {
    let holder = view.presence(&task.author_party()).filter(|presence| presence.session.is_some());
    holder.map_or(task.last_activity, |presence| presence.last_seen.max(task.last_activity)).at
}

fn abandoned_claim(view: View<'_>, task: &Task) -> Option<PlanAction> {
    let holder = view.presence(&task.author_party()).filter(|presence| presence.session.is_some());
    let (since, reason) = match holder.and_then(|presence| presence.ended.as_ref()) {
        Some(end) if end.id > task.last_activity.seq => (end.created_at, "the session that held it is over".into()),
        _ if holder.is_some_and(|presence| presence.current_parks().any(|park| park.reason != ParkReason::Idle)) => {
            return None;
        }
        _ => {
            let last_sign = last_sign_of_work(view, task);
            let since =
                after(last_sign, view.config.coordinator.checkpoint_stale_after).filter(|&at| view.has_passed(at))?;
            (since, format!("claimed, with no sign of work since {last_sign}"))
        }
    };
    let command = NextStep::TakeOver(task.id().clone());
    Some(PlanAction::new(Class::Stale, Action::TakeOverClaim, Role::coordinator(), since, reason, command))
}

fn undecided_status(view: View<'_>, task: &Task) -> Option<PlanAction> {
    let (id, evidence) =
        (task.id(), task.evidence().rfind(|it| it.ci.is_none()).filter(|it| it.id > task.status_since.seq)?);
    let is_committed = task.uncommitted_paths().is_empty() && !task.shows_no_changes();
    let command = match (evidence.result, check_to_run(view, task)) {
        (EvidenceResult::Pass | EvidenceResult::Fail, Some(check)) => check,
        (EvidenceResult::Pass, None) if is_committed => finishing_command(view, task),
        (EvidenceResult::Pass | EvidenceResult::Fail, None) => once_committed(task, finishing_command(view, task)),
        (EvidenceResult::Partial | EvidenceResult::Skipped | EvidenceResult::Blocked, _) => NextStep::Block(id.clone()),
    };
    let reason = format!("it has evidence ({}), and no status decision since", evidence.result);
    Some(PlanAction::new(
        Class::Reconcile,
        Action::DecideStatus,
        task.owner.clone(),
        evidence.created_at,
        reason,
        command,
    ))
}

/// The branch has moved on from what a reviewer is reading, so the approval that it waits for would not count.
fn outrun_request(view: View<'_>, task: &Task) -> Option<PlanAction> {
    let seen = task.sighting().filter(|seen| matches!(seen.standing, Some(Standing::Unmerged { .. })))?;
    let now = seen.content.as_ref().filter(|_| task.status.is(Status::REVIEW))?;
    let is_open = |round: &&Round| round.clock().is_some() && round.withdrawn.is_none() && round.verdict.is_none();
    let mut asked =
        task.rounds.values().map(|round| &**round).filter(is_open).filter_map(|round| round.content.as_ref());
    let routed = asked.find(|routed| routed.commit != now.commit && !seen.covers(routed))?;
    let reason =
        format!("review was asked of commit {}, and its branch has moved on to {}", routed.short(), now.short());
    let step = check_to_run(view, task).unwrap_or(NextStep::RouteReview(task.id().clone()));
    Some(PlanAction::new(
        Class::Actionable,
        Action::ResolveMergeBlockers,
        task.author_party(),
        seen.created_at,
        reason,
        step,
    ))
}

fn checkpoint_finding(view: View<'_>, task: &Task) -> Option<PlanAction> {
    if let Some(asked) = awaited_input(task) {
        return Some(PlanAction::new(
            Class::Blocked,
            Action::ProvideInput,
            Role::coordinator(),
            asked.created_at,
            format!("its checkpoint awaits input: {}", text::excerpt(&asked.summary, 300)),
            input_step(task.id()),
        ));
    }
    let row = checkpoint_row(view, task).filter(|row| row.open && row.checkpoint.id > task.status_since.seq)?;
    let (checkpoint, summary) = (&row.checkpoint, text::excerpt(&row.checkpoint.summary, 300));
    let command = NextStep::Checkpoint(task.id().clone());
    let since = checkpoint.target_close_by.unwrap_or(checkpoint.created_at);
    row.stale.then(|| {
        PlanAction::new(
            Class::Reconcile,
            Action::RefreshCheckpoint,
            task.owner.clone(),
            since,
            format!("its checkpoint is overdue: {summary}"),
            command,
        )
    })
}

/// What is amiss with a session, other than being stale on open work, which is a wait.
pub(super) fn session_finding(view: View<'_>, row: &SessionRow) -> Option<PlanAction> {
    let (id, task_id) = (&row.id, row.registration.task_id.clone());
    let on_open_work = task_id
        .as_ref()
        .and_then(|id| view.status_of(id))
        .is_some_and(|status| !view.config.states.is_terminal(status));
    let finding = match row.state {
        SessionState::MissingProof => {
            let reason = format!("session {id} has no process, address or fact to show that it exists");
            let command = NextStep::ProveSession(id.clone());
            PlanAction::new(
                Class::Reconcile,
                Action::RecordSessionProof,
                id.clone(),
                row.last_heartbeat_at,
                reason,
                command,
            )
        }
        SessionState::Stale if !on_open_work => {
            let reason = format!("session {id} is quiet, with no open task, and has not ended");
            PlanAction::new(
                Class::Upkeep,
                Action::InspectSession,
                Party::coordinator(),
                row.last_heartbeat_at,
                reason,
                NextStep::ReconcileSessions,
            )
        }
        SessionState::Stale
        | SessionState::Working
        | SessionState::Parked
        | SessionState::Complete
        | SessionState::AtPrompt
        | SessionState::Failed
        | SessionState::Gone
        | SessionState::OutOfUsage
        | SessionState::Interrupted
        | SessionState::Idle => return None,
    };
    Some(PlanAction { task_id, session_id: Some(id.clone()), ..finding })
}
