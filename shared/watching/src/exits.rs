//! Sessions that are gone, although they never said so.

use fairway_append::{Record, Transaction};
use fairway_host::ProcessTable;
use fairway_model::sessions::{ParkReason, Registration, SessionEnd, SessionStatus};
use fairway_model::{Event, Result, SessionId, TaskId};
use fairway_rules::sessions::{SessionRepair, task_held_by};
use fairway_state::{Presence, View};

use crate::metering::record_last_tokens;

/// A live session whose process has exited.
pub struct Exit {
    session: SessionId,
    pid: u32,
    /// An agent that exits while it is parked is not gone: its wake resumes it.
    resumable: bool,
}

/// The exits among the sessions of `host`.
pub fn exits(table: &ProcessTable, view: View<'_>, host: &str) -> Vec<Exit> {
    let exit = |(id, presence, session): (&SessionId, &Presence, &Registration)| {
        let (pid, origin) = session.pid.zip(session.pid_origin.as_ref()).filter(|_| presence.ended.is_none())?;
        let is_here = session.host.as_deref() == Some(host) || table.began_here(origin);
        let resumable =
            presence.current_parks().any(|park| park.reason != ParkReason::Idle) && session.thread.is_some();
        (is_here && table.has_exited(pid, origin)).then(|| Exit { session: id.clone(), pid, resumable })
    };
    // The exit of a started agent is recorded with its start.
    view.sessions().filter(|(.., session)| session.started_for.is_none()).filter_map(exit).collect()
}

/// Records the exits on the caller's host, and gives the sessions that they ended. It needs the open work.
pub fn note_exits(tx: &mut Transaction<'_>, table: &ProcessTable, apply: bool) -> Result<Vec<SessionRepair>> {
    let mut repairs = Vec::new();
    for Exit { session, pid, resumable } in exits(table, tx.view(), &tx.caller.host) {
        let task_id = task_held_by(tx.view(), &session);
        if apply {
            record_last_tokens(tx, &session)?;
            tx.record(&session, Event::ProcessExited { task_id: task_id.clone() })?;
        }
        if !resumable {
            repairs.push(end_as_stale(tx, session, task_id, format!("its process {pid} is gone"), apply)?);
        }
    }
    Ok(repairs)
}

pub fn end_as_stale(
    tx: &mut Transaction<'_>,
    session_id: SessionId,
    task_id: Option<TaskId>,
    reason: String,
    applied: bool,
) -> Result<SessionRepair> {
    if applied {
        let end = SessionEnd { status: SessionStatus::Stale, reason: Some(reason.clone()), exit_code: None };
        tx.record(&session_id, Event::SessionEnded(end.into()))?;
    }
    Ok(SessionRepair { session_id, task_id, action: "mark_stale", reason, applied })
}
