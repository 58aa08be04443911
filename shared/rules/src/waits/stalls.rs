//! A task that agents are getting nowhere with, or that none will take up, which is news for a person.

use fairway_model::config::after;
use fairway_model::sessions::{Duty, Ending};
use fairway_model::wakes::NewsKind;
use fairway_model::{NextStep, Occasion, Party, Span, Stamp, Status, WaitId, facts_of};
use fairway_state::{AgentRun, Task, View};

use super::review_news::TIME_TO_START;
use super::{Action, Wait, WaitKind, WaitState, is_authors_turn};
use crate::gates::{Closeout, awaited_base, closeout, fully_approved};
use crate::liveness::{FAILURES_BEFORE_A_PERSON, SessionState, has_role, session_state};
use crate::review::is_unattended;
use crate::setbacks::{Circling, Tries, circling_review, is_open, last_recorded, limit_ends, newest_runs};
use crate::tasks::{awaited_input, is_ready};

/// A usage limit that resets sooner than this passes within a night.
const LONG_LIMIT: Span = Span::hours(6);

struct Stall {
    since: Stamp,
    /// In fixed words, for a headline.
    kind: &'static str,
    reason: String,
    step: NextStep,
}

/// Lets the agents go on, once a person has seen to the cause.
fn go_on_after(remedy: &'static str, task: &Task) -> NextStep {
    NextStep::Acknowledge(WaitId::Start(task.id().clone())).after(remedy)
}

pub(super) fn stall_row(view: View<'_>, task: &Task) -> Option<Wait> {
    let is_by_hand = task.runs.is_empty() && task.author_session.is_none() && view.config.starts().next().is_none();
    if is_by_hand && awaited_base(view, task).is_none() {
        return None;
    }
    let is_open = is_open(view, task);
    let of_runs = || {
        newest_runs(task).find_map(|run| match run.exit {
            Some(_) if !is_open => None,
            Some(_) => given_up(view, task, run).or_else(|| failing(task, run)).or_else(|| limited(view, task, run)),
            None => failing(task, run).or_else(|| silent(view, task, run)),
        })
    };
    let (id, wait_id) = (task.id(), WaitId::Start(task.id().clone()));
    let row_since =
        |at| Wait::new(wait_id.clone(), WaitKind::ProviderSession, id.into(), Party::Role(task.owner.clone()), at);
    let circling = (is_open && !task.runs.is_empty()).then(|| circling(view, task)).flatten();
    let stall = circling.or_else(of_runs).or_else(|| unwanted(view, task)).or_else(|| left_lying(view, task));
    let stall = stall.or_else(|| put_down(view, task)).or_else(|| behind_a_still_base(view, task));
    let Some(Stall { since, kind, reason, step }) = stall else {
        let settled = facts_of!(task, WaitSettled).rfind(|settled| settled.wait_id == wait_id)?;
        let mut row = row_since(settled.created_at);
        (row.waiting_on, row.acknowledged_at) = (id.to_string(), Some(settled.created_at));
        row.settle(WaitState::Acknowledged, "its agents are started again");
        return Some(row);
    };
    let mut row = row_since(since.at);
    (row.state, row.waiting_on, row.wake_when) = (WaitState::Stale, id.to_string(), kind);
    row.advise(Action::UnstallTask, reason, Some(step));
    row.fire(NewsKind::Stalled, Occasion::Stale { fact: since.seq }, Party::Escalation);
    Some(row)
}

/// Ready, in a team that starts its agents, and for a role that has none.
fn unwanted(view: View<'_>, task: &Task) -> Option<Stall> {
    let (role, since) = (&task.role, task.status_since);
    let is_unwanted = task.status.is(Status::TODO)
        && view.config.starts().next().is_some()
        && !view.config.starts().any(|(started, _)| view.config.hands_to(task, started))
        && is_ready(view, task)
        && is_unattended(view, role)
        && view.has_passed(since.at + TIME_TO_START);
    is_unwanted.then(|| Stall {
        since,
        kind: "it is ready, and its role has no agent",
        reason: format!("it is ready, and no agent in role {role} is there to hear of it"),
        step: NextStep::Claim { task: task.id().clone(), role: Some(role.clone()).filter(|role| !role.is_anyone()) }
            .after("give that role a `start`, or decide to do the work yourself"),
    })
}

/// Under way, as after an import or a claim by hand, with no session whose silence would be noticed.
fn left_lying(view: View<'_>, task: &Task) -> Option<Stall> {
    let is_under_way = task.status.is(Status::IN_PROGRESS) || task.status.is(Status::REVIEW);
    let has_an_agent = task.author_session.is_some() || task.running_agents().next().is_some();
    if !is_under_way || has_an_agent || view.config.starts().next().is_none() || !is_authors_turn(view, task) {
        return None;
    }
    let (since, was_claimed) = (task.last_activity, facts_of!(task, Claimed).next().is_some());
    let patience = if was_claimed { view.config.coordinator.checkpoint_stale_after } else { TIME_TO_START };
    view.has_passed(after(since.at, patience)).then(|| Stall {
        since,
        kind: "it is under way, and no agent has it",
        reason: format!("its status is {}, and no agent has it; only a task that is todo is handed out", task.status),
        step: NextStep::SetStatus { task: task.id().clone(), status: Status::known(Status::TODO) }
            .after("make sure that nobody is working on it"),
    })
}

/// Its agent has ended its turn, gone to sleep or left in the middle of the work, and no news will wake it.
fn put_down(view: View<'_>, task: &Task) -> Option<Stall> {
    let is_under_way = task.status.is(Status::IN_PROGRESS) || task.status.is(Status::REVIEW);
    let session = task.author_session.as_ref().filter(|_| is_under_way && !task.has_started_author())?;
    let presence = view.presence(&task.author_party()).filter(|it| it.session.as_ref().is_some_and(has_role))?;
    let remedy = match session_state(view, presence)? {
        SessionState::Idle | SessionState::Parked => "tell its agent to go on",
        SessionState::Complete if view.config.start_of(&task.owner).is_none() => "give it to another agent",
        _ => return None,
    };
    let since = presence.last_seen.max(task.last_activity);
    let is_put_down =
        is_authors_turn(view, task) && view.has_passed(after(since.at, view.config.coordinator.checkpoint_stale_after));
    is_put_down.then(|| Stall {
        since,
        kind: "its agent has stopped in the middle of it",
        reason: format!("session {session} holds it, and has been idle since {}", since.at),
        step: NextStep::Why(task.id().clone()).after(remedy),
    })
}

/// The base may be waiting for this very task, through others.
fn behind_a_still_base(view: View<'_>, task: &Task) -> Option<Stall> {
    let base = view.find_task(awaited_base(view, task)?.task_id.as_ref()?)?;
    let since = base.last_activity.max(fully_approved(view, task)?);
    let is_told = |it: &Task| it.status.is(Status::BLOCKED) || awaited_input(it).is_some();
    let is_still = !view.is_finished(task)
        && !is_told(task)
        && !is_told(base)
        && view.has_passed(after(since.at, view.config.coordinator.checkpoint_stale_after));
    is_still.then(|| Stall {
        since,
        kind: "it is stacked on work that has stopped",
        reason: format!("it is stacked on {}, on which nothing has happened since {}", base.id(), since.at),
        step: NextStep::Why(base.id().clone()),
    })
}

fn circling(view: View<'_>, task: &Task) -> Option<Stall> {
    let Circling { domain, times, refuses, since } = circling_review(view, task)?;
    let (deed, remedy) = match refuses {
        true => ("asked for changes", "settle what its author and its reviewer disagree on"),
        false => ("reviewed it", "find out why it does not merge"),
    };
    Some(Stall {
        since,
        kind: "its review has gone round too often",
        reason: format!("{domain} has {deed} {times} times, so no more agents are started"),
        step: go_on_after(remedy, task),
    })
}

fn where_to_look(run: &AgentRun) -> String {
    format!(
        "its output is in ${{XDG_STATE_HOME:-~/.local/state}}/fairway/starts/*/{}.log on {}",
        run.start.session_id, run.start.host
    )
}

fn given_up(view: View<'_>, task: &Task, run: &AgentRun) -> Option<Stall> {
    let tries = Tries::of(task, &run.start.role, run.start.duty);
    let (times, last) = (tries.given_up_after()?, tries.last()?);
    let code = last.exit_code.filter(|&code| code != 0).map(|code| format!(" with exit code {code}"));
    let mut detail = last.reason.clone().unwrap_or_else(|| where_to_look(run));
    if run.start.duty == Duty::Author
        && task.status.is(Status::REVIEW)
        && let Closeout::Held(gate) = closeout(view, task)
    {
        detail = format!("{}; {detail}", gate.detail);
    }
    let (role, deed, code) = (&run.start.role, last.ending.as_deed(), code.unwrap_or_default());
    Some(Stall {
        since: last.stamp(),
        kind: "its agents get nowhere, so no more are started",
        reason: format!("{role} was started {times} times, and the last agent {deed}{code}; {detail}"),
        step: go_on_after("remove what stops its agent", task),
    })
}

fn failing(task: &Task, run: &AgentRun) -> Option<Stall> {
    let tries = Tries::of(task, &run.start.role, run.start.duty);
    let failures = tries.in_a_row(Ending::is_failed_turn);
    let last = failures.last()?;
    let will_pass = last.resets_at.is_some_and(|reset| reset > last.created_at);
    let is_back = run.exit.is_none() && last_recorded(task, run).is_some();
    (failures.len() >= FAILURES_BEFORE_A_PERSON as usize && !will_pass && !is_back).then(|| Stall {
        since: failures[0].stamp(),
        kind: "its agent's turns keep failing",
        reason: format!("the agent of {} {} again; {}", run.start.role, last.ending.as_deed(), where_to_look(run)),
        step: NextStep::Why(task.id().clone()),
    })
}

fn limited(view: View<'_>, task: &Task, run: &AgentRun) -> Option<Stall> {
    let (exit, end) = (run.exit.as_ref()?, limit_ends(view, task, run)?);
    (end > exit.created_at + LONG_LIMIT && !view.has_passed(end)).then(|| Stall {
        since: exit.stamp(),
        kind: "its agent is out of usage for a long time",
        reason: format!("its agent met a usage limit, so no agent of {} is started until {end}", run.start.role),
        step: go_on_after("get more usage, or give the role another agent and restart the watcher", task),
    })
}

/// No turn is ever killed, and this one holds a place among its role's agents.
fn silent(view: View<'_>, task: &Task, run: &AgentRun) -> Option<Stall> {
    let (since, due) = match last_recorded(task, run) {
        Some(last) => (last, after(last.at, view.config.coordinator.checkpoint_stale_after)),
        None => (run.start.stamp(), view.config.response_due(run.start.created_at)),
    };
    let (start, since_when) = (&run.start, since.at);
    view.has_passed(due).then(|| Stall {
        since,
        kind: "its agent is running, and records nothing",
        reason: format!(
            "session {} has recorded nothing since {since_when}; once its process {} is ended, another is started; {}",
            start.session_id,
            start.pid,
            where_to_look(run)
        ),
        step: NextStep::Why(task.id().clone()),
    })
}
