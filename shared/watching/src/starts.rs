//! Recording that an agent is started, and that it has exited. What it does in between is its own.

use fairway_append::{Record, Transaction};
use fairway_model::sessions::{AgentExit, AgentStart, Ending, PidOrigin, Registration, SessionEnd, SessionStatus};
use fairway_model::wakes::Outcome;
use fairway_model::{Event, Party, Result, Seq, SessionId, TaskId};
use fairway_rules::starts::{Errand, Exited, due_errands, judge_exit, running_as};

use crate::metering::record_last_tokens;
use crate::wakes::record_wake;

/// The process that is to become the agent.
pub struct Recruit<'a> {
    pub pid: u32,
    pub pid_origin: PidOrigin,
    /// The agent's name, or the command's.
    pub program: &'a str,
}

pub struct Started {
    pub start: Seq,
    pub session: SessionId,
}

/// The errand as it stands under the write lock, if it is still due and its role has fewer than `most` agents.
/// It needs the open work.
pub fn confirm_errand(tx: &Transaction<'_>, errand: &Errand, most: usize) -> Option<Errand> {
    let view = tx.view();
    let task = view.find_task(&errand.task).filter(|_| running_as(view, &errand.role) < most)?;
    due_errands(view, task).into_iter().find(|due| due.role == errand.role)
}

/// Takes a place among the role's agents, registers the session, and counts its news as told.
pub fn record_start(tx: &mut Transaction<'_>, errand: &Errand, recruit: Recruit<'_>) -> Result<Started> {
    let (view, host, role) = (tx.view(), tx.caller.host.clone(), errand.role.clone());
    let continued = errand.continued_session(view).cloned();
    let before = continued.as_ref().and_then(|id| view.presence(&Party::Session(id.clone()))?.session.clone());
    let session: SessionId =
        continued.map_or_else(|| format!("{role}-{}", tx.next_seq()).replace('/', "-").parse(), Ok)?;
    let Recruit { pid, pid_origin, program } = recruit;
    let registration = Registration {
        status: SessionStatus::Running,
        task_id: Some(errand.task.clone()),
        started_for: Some(errand.task.clone()),
        provider: Some(program.into()),
        host: Some(host.clone()),
        pid: Some(pid),
        pid_origin: Some(pid_origin.clone()),
        ..before.unwrap_or_else(|| Registration::new(role.clone(), tx.now))
    };
    let start = AgentStart { session_id: session.clone(), role, duty: errand.duty, host, pid, pid_origin };
    let start = tx.record(&errand.task, Event::AgentStarted(start.into()))?;
    tx.record(&session, Event::SessionRegistered(registration.into()))?;
    let outcome = Outcome::Accepted(format!("{program} is started as session {session}"));
    for wake in &errand.wakes {
        record_wake(tx, wake, &wake.signature, &outcome)?;
    }
    Ok(Started { start, session })
}

/// Frees its place, and ends its session. With none, another watcher has. It needs the open work.
pub fn record_exit(tx: &mut Transaction<'_>, task: &TaskId, start: Seq, exited: Exited) -> Result<Option<AgentExit>> {
    let view = tx.view();
    let found =
        view.find_task(task).and_then(|task| Some((task, task.running_agents().find(|run| run.start.id == start)?)));
    let Some((known, run)) = found else { return Ok(None) };
    let (session, exit) = (run.start.session_id.clone(), judge_exit(view, known, run, exited));
    let status = match exit.ending {
        Ending::Finished | Ending::Unfinished | Ending::RecordedNothing => SessionStatus::Ended,
        Ending::Died | Ending::NotStarted | Ending::TurnFailed | Ending::OutOfUsage => SessionStatus::Failed,
    };
    let end =
        SessionEnd { status, reason: Some(format!("its agent {}", exit.ending.as_deed())), exit_code: exit.exit_code };
    record_last_tokens(tx, &session)?;
    tx.record(task, Event::AgentExited(exit.clone().into()))?;
    tx.record(&session, Event::SessionEnded(end.into()))?;
    Ok(Some(exit))
}
