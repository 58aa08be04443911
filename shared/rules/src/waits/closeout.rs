//! The last steps of a task: merge it, then close it.

use fairway_model::live::Phase;
use fairway_model::wakes::NewsKind;
use fairway_model::{NextStep, Occasion, Role, Stamp, Status, WaitId, facts_of};
use fairway_state::{Task, View};

use super::{Action, Wait, WaitKind, WaitState};
use crate::gates::{
    Closeout, GateKind, awaited_base, closeout, freed_from_base, fully_approved, standing_order, tasks_ahead,
};
use crate::live::live_window;
use crate::review::{lapse_of, policy_of};
use crate::tasks::{awaited_input, given_input, input_step};

fn is_in_live_window(view: View<'_>, task: &Task) -> bool {
    live_window(view, task).is_some_and(|window| window.open || window.phase == Phase::Blocked)
}

/// Whether a wake may advise merging and closing.
pub fn may_close_out(view: View<'_>, task: &Task) -> bool {
    task.status.is(Status::REVIEW) && !is_in_live_window(view, task) && fully_approved(view, task).is_some()
}

/// What to do about a task whose reviews are in. `state` says how far it has got, and starts the reason.
pub fn closing_advice(view: View<'_>, task: &Task, state: &str) -> (Action, String, Option<NextStep>) {
    let seen = task.sighting().map(|seen| seen.fact).filter(|seen| seen.standing.is_some());
    match closeout(view, task) {
        Closeout::Held(gate) if !gate.blocking && gate.kind == GateKind::PullRequest => {
            (Action::RunMergeReady, format!("{state}, and {}", gate.detail), gate.suggested_command)
        }
        Closeout::Held(gate)
            if !gate.blocking || gate.kind == GateKind::Dependency && awaited_base(view, task).is_some() =>
        {
            (Action::AwaitMerge, format!("{state}, and {}", gate.detail), gate.suggested_command)
        }
        Closeout::Held(gate) => {
            let action =
                if gate.kind == GateKind::Worktree { Action::CommitChanges } else { Action::ResolveMergeBlockers };
            let is_lapse = task.rounds.values().any(|round| lapse_of(task, round).as_ref() == Some(&gate.detail));
            let state = if is_lapse { "it needs another review".into() } else { format!("{state}, and held back") };
            (action, format!("{state}: {}", gate.detail), gate.suggested_command)
        }
        Closeout::Merge { trunk, step: step @ (NextStep::Rebase { from: Some(_), .. } | NextStep::After { .. }) } => (
            Action::RunMergeReady,
            format!(
                "{state}, and it is on top of other commits: leave those behind, merge it into {trunk}, then close it"
            ),
            Some(step),
        ),
        Closeout::Merge { trunk, step: step @ NextStep::Rebase { .. } } => (
            Action::RunMergeReady,
            format!("{state}, and {trunk} has moved on: rebase it, merge it into {trunk}, then close it"),
            Some(step),
        ),
        Closeout::Merge { trunk, step } => (
            Action::RunMergeReady,
            format!("{state}, and every gate is met: merge it into {trunk}, then close it"),
            Some(step),
        ),
        Closeout::Close(step) if seen.is_some() => {
            (Action::CloseTask, format!("{state}, and every gate is met: close it"), Some(step))
        }
        // Nothing has looked at its branch yet, and `merge-ready` does.
        Closeout::Close(_) if task.outsets().next().is_some() || !task.changed_paths().is_empty() => (
            Action::RunMergeReady,
            format!("{state}, and git has not been asked since"),
            Some(NextStep::MergeReady(task.id().clone())),
        ),
        Closeout::Close(step) => (Action::RunMergeReady, format!("{state}, and every gate is met"), Some(step)),
    }
}

/// The row of an unfinished task that has been approved or has reached the trunk, whichever came last.
pub(super) fn closeout_row(view: View<'_>, task: &Task) -> Option<Wait> {
    if view.is_finished(task) || live_window(view, task).is_some_and(|window| window.phase == Phase::Blocked) {
        return None;
    }
    let approved = fully_approved(view, task);
    let outdated_by = approved.map(|approved| approved.seq).max(task.reopening().map(|reopening| reopening.id));
    let landing = task.landing().filter(|landing| outdated_by.is_none_or(|seq| seq < landing.seq));
    landing.and_then(|landing| landed_row(view, task, landing)).or_else(|| Some(approved_row(view, task, approved?)))
}

fn landed_row(view: View<'_>, task: &Task, landing: Stamp) -> Option<Wait> {
    let (id, author, seen) = (task.id(), task.author_party(), task.sighting()?.fact);
    let is_held = !task.status.is(Status::TODO) && !task.status.is(Status::BLOCKED);
    // Commits made straight on the trunk are there from the start, which does not say that the work is over.
    let was_merged = seen.branch.is_some() || task.routed_content().is_some();
    let policy = policy_of(view, task);
    let mut rounds = policy.required_domains().filter(|_| policy.blocks()).filter_map(|domain| task.rounds.get(domain));
    let is_in_review =
        rounds.any(|round| round.clock().is_some() && round.withdrawn.is_none() && round.approval().is_none());
    if !is_held || !was_merged || is_in_review || is_in_live_window(view, task) {
        return None;
    }
    let mut row = Wait::new(WaitId::Landed(id.clone()), WaitKind::Landed, id.into(), author.clone(), landing.at);
    (row.state, row.waiting_on, row.wake_when) = (WaitState::Ready, "closeout".into(), "landed");
    row.commit_sha = seen.landed_at().map(Into::into);
    row.fire(NewsKind::Ready, Occasion::CameTrue { fact: landing.seq }, author);
    let (action, reason, step) = closing_advice(view, task, &format!("it is on {}", seen.trunk_name()));
    row.advise(action, reason, step);
    if action != Action::CloseTask {
        row.prompt_command = Some(NextStep::Why(id.clone()));
    }
    Some(row)
}

fn approved_row(view: View<'_>, task: &Task, approved: Stamp) -> Wait {
    let (id, author) = (task.id(), task.author_party());
    let mut row =
        Wait::new(WaitId::Approved(id.clone()), WaitKind::ReviewComplete, id.into(), author.clone(), approved.at);
    (row.state, row.waiting_on, row.wake_when) = (WaitState::Ready, "closeout".into(), "reviews_complete");
    row.fire(NewsKind::Approved, Occasion::Recorded { fact: approved.seq }, author.clone());
    let review_ready = may_close_out(view, task);
    let as_ready_as_it_gets = task.status.is(Status::IN_PROGRESS) && !view.config.states.has(Status::REVIEW);
    let (action, reason, step) = closing_advice(view, task, "approved");
    match live_window(view, task).filter(|window| window.open) {
        Some(window) => {
            row.advise(Action::AdvanceLiveWindow, "approved, with its live window still open", window.suggested_command)
        }
        None if review_ready || as_ready_as_it_gets || !matches!(action, Action::RunMergeReady | Action::CloseTask) => {
            row.advise(action, reason, step)
        }
        None => {
            let reason = format!("every required review has approved, but the task is {}", task.status);
            let step = match task.status.as_str() {
                Status::IN_PROGRESS => NextStep::RouteReview(id.clone()).after("commit any work that is left"),
                Status::TODO => NextStep::Claim { task: id.clone(), role: None },
                _ => NextStep::ShowTask(id.clone()),
            };
            row.advise(Action::InspectTask, reason, Some(step));
        }
    }
    row.prompt_command =
        Some(if review_ready { NextStep::MergeReady(id.clone()) } else { NextStep::ListReviewWaits(id.clone()) });
    if review_ready {
        if let Some(input) = given_input(task).filter(|input| input.id > approved.seq) {
            row.fire(NewsKind::Approved, Occasion::TurnToMerge { fact: input.id }, author.clone());
        }
        row.fire(
            NewsKind::Approved,
            Occasion::ReviewReady { approval: approved.seq, status: task.status_since.seq },
            author,
        );
        add_merge_order(view, task, approved, &mut row);
    }
    leave_to_a_person(task, &mut row);
    row
}

/// An author that heard of its approval now would take the person's step for its own.
fn leave_to_a_person(task: &Task, row: &mut Wait) {
    let awaits_input = awaited_input(task).is_some();
    if awaits_input || task.status.is(Status::BLOCKED) && task.has_started_author() {
        row.causes.clear();
        (row.state, row.next_actor) = (WaitState::Pending, Role::coordinator().into());
    }
    if awaits_input {
        row.advise(Action::ProvideInput, "approved, and it awaits input", Some(input_step(task.id())));
    }
}

/// The first of the sightings in a row that found this commit in conflict with the trunk.
fn conflicting_since(task: &Task) -> Option<Stamp> {
    let now = &task.sighting()?.fact.content;
    let sightings = facts_of!(task, GitSeen).rev();
    Some(sightings.take_while(|seen| seen.conflicts_with.is_some() && seen.content == *now).last()?.stamp())
}

/// Other approved work can go first, break this work, or get out of its way.
fn add_merge_order(view: View<'_>, task: &Task, approved: Stamp, row: &mut Wait) {
    if task.rounds.values().any(|round| lapse_of(task, round).is_some()) {
        return;
    }
    let author = task.author_party();
    if let Some(stack) = awaited_base(view, task) {
        let base = stack.task_id.as_ref().and_then(|id| view.find_task(id));
        return base.into_iter().for_each(|base| queue_behind(base, task, row));
    }
    if let Some(freed) = freed_from_base(view, task).filter(|freed| freed.seq > approved.seq) {
        row.fire(NewsKind::Approved, Occasion::TurnToMerge { fact: freed.seq }, author.clone());
    }
    let order = standing_order(task).filter(|order| !order.behind.is_empty());
    match (conflicting_since(task), order, tasks_ahead(view, task).first().and_then(|id| view.find_task(id))) {
        (Some(since), ..) => row.fire(NewsKind::Conflicts, Occasion::Conflicts { fact: since.seq }, author),
        (None, Some(order), None) => row.fire(NewsKind::Approved, Occasion::TurnToMerge { fact: order.id }, author),
        (None, _, Some(first)) => queue_behind(first, task, row),
        (None, ..) => {}
    }
}

fn queue_behind(first: &Task, task: &Task, row: &mut Wait) {
    if row.action == Action::AwaitMerge {
        (row.state, row.waiting_on) = (WaitState::Pending, first.id().to_string());
        row.next_actor = first.author_party().into();
        // Nobody is parked on the approval, and an agent that was started for it could only leave again.
        if task.has_started_author() {
            row.causes.clear();
        }
    }
}
