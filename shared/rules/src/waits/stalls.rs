//! A task that its started agents are getting nowhere with, which is news for a person.

use fairway_model::config::after;
use fairway_model::sessions::Ending;
use fairway_model::wakes::NewsKind;
use fairway_model::{NextStep, Occasion, Party, Span, Stamp, WaitId, facts_of};
use fairway_state::{AgentRun, Task, View};

use super::{Action, Wait, WaitKind, WaitState};
use crate::liveness::FAILURES_BEFORE_A_PERSON;
use crate::setbacks::{Circling, Tries, circling_review, is_open, last_recorded, limit_ends, newest_runs};

/// A usage limit that resets sooner than this passes within a night.
const LONG_LIMIT: Span = Span::hours(6);

struct Stall {
    since: Stamp,
    /// In fixed words, for a headline.
    kind: &'static str,
    reason: String,
    /// What a person does about it. With none, agents are still being tried.
    remedy: Option<&'static str>,
}

pub(super) fn stall_row(view: View<'_>, task: &Task) -> Option<Wait> {
    if task.runs.is_empty() {
        return None;
    }
    let is_open = is_open(view, task);
    let of_runs = || {
        newest_runs(task).find_map(|run| match run.exit {
            Some(_) if !is_open => None,
            Some(_) => given_up(task, run).or_else(|| failing(task, run)).or_else(|| limited(view, task, run)),
            None => failing(task, run).or_else(|| silent(view, task, run)),
        })
    };
    let (id, wait_id) = (task.id(), WaitId::Start(task.id().clone()));
    let row_since =
        |at| Wait::new(wait_id.clone(), WaitKind::ProviderSession, id.into(), Party::Role(task.owner.clone()), at);
    let Some(Stall { since, kind, reason, remedy }) = circling(view, task).filter(|_| is_open).or_else(of_runs) else {
        let settled = facts_of!(task, WaitSettled).rfind(|settled| settled.wait_id == wait_id)?;
        let mut row = row_since(settled.created_at);
        (row.waiting_on, row.acknowledged_at) = (id.to_string(), Some(settled.created_at));
        row.settle(WaitState::Acknowledged, "its agents are started again");
        return Some(row);
    };
    let step = remedy.map_or(NextStep::Why(id.clone()), |remedy| NextStep::Acknowledge(wait_id.clone()).after(remedy));
    let mut row = row_since(since.at);
    (row.state, row.waiting_on, row.wake_when) = (WaitState::Stale, id.to_string(), kind);
    row.advise(Action::UnstallTask, reason, Some(step));
    row.fire(NewsKind::Stalled, Occasion::Stale { fact: since.seq }, Party::Escalation);
    Some(row)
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
        remedy: Some(remedy),
    })
}

fn where_to_look(run: &AgentRun) -> String {
    format!("its output is in $XDG_STATE_HOME/fairway/starts/*/{}.log on {}", run.start.session_id, run.start.host)
}

fn given_up(task: &Task, run: &AgentRun) -> Option<Stall> {
    let tries = Tries::of(task, &run.start.role, run.start.duty);
    let (times, last) = (tries.given_up_after()?, tries.last()?);
    let code = last.exit_code.filter(|&code| code != 0).map(|code| format!(" with exit code {code}"));
    let detail = last.reason.clone().unwrap_or_else(|| where_to_look(run));
    let (role, deed, code) = (&run.start.role, last.ending.as_deed(), code.unwrap_or_default());
    Some(Stall {
        since: last.stamp(),
        kind: "its agents get nowhere, so no more are started",
        reason: format!("{role} was started {times} times, and the last agent {deed}{code}; {detail}"),
        remedy: Some("remove what stops its agent"),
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
        remedy: None,
    })
}

fn limited(view: View<'_>, task: &Task, run: &AgentRun) -> Option<Stall> {
    let (exit, end) = (run.exit.as_ref()?, limit_ends(view, task, run)?);
    (end > exit.created_at + LONG_LIMIT && !view.has_passed(end)).then(|| Stall {
        since: exit.stamp(),
        kind: "its agent is out of usage for a long time",
        reason: format!("its agent met a usage limit, so no agent of {} is started until {end}", run.start.role),
        remedy: Some("get more usage, or give the role another agent and restart the watcher"),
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
        remedy: None,
    })
}
