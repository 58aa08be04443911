//! Sessions that are gone, although they never said so.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Presence, ProcessTable, Registration, SessionEnd, SessionState, SessionStatus};
use crate::store::Transaction;
use crate::{Event, Result, Scope, SessionId, TaskId, View, Writer};

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct SessionRepair {
    pub session_id: SessionId,
    pub task_id: Option<TaskId>,
    /// Always `mark_stale`.
    pub action: &'static str,
    pub reason: String,
    pub applied: bool,
}

/// A live session whose process has exited.
pub struct Exit {
    session: SessionId,
    pid: u32,
    /// An agent that exits while it is parked is not gone: its wake resumes it.
    resumable: bool,
}

impl ProcessTable {
    /// The exits among the sessions of `host`.
    pub fn exits(&self, view: View<'_>, host: &str) -> Vec<Exit> {
        let exit = |(id, presence, session): (&SessionId, &Presence, &Registration)| {
            let pid = session.pid.filter(|_| presence.ended.is_none() && session.host.as_deref() == Some(host))?;
            let resumable = !presence.parks.is_empty() && session.thread.is_some();
            self.has_exited(pid, session.pid_origin.as_ref()?).then(|| Exit { session: id.clone(), pid, resumable })
        };
        view.sessions().filter_map(exit).collect()
    }
}

impl View<'_> {
    /// The session's task, or if that is finished, another that it has claimed. It needs the open work.
    fn task_held_by(&self, id: &SessionId) -> Option<TaskId> {
        let own = self.session_row(id)?.registration.task_id;
        let claimed = || self.open_tasks().find(|task| task.author_session.as_ref() == Some(id));
        let open = own.as_ref().and_then(|id| self.task(id).ok()).filter(|task| !self.is_finished(task));
        open.or_else(claimed).map(|task| task.id().clone()).or(own)
    }
}

impl Writer {
    /// Ends, as stale, the sessions whose process is gone or that have been quiet for too long.
    pub fn reconcile_sessions(&mut self, dry_run: bool) -> Result<Vec<SessionRepair>> {
        self.write(|tx| {
            tx.load(Scope::Open)?;
            let mut repairs = tx.note_exits(&ProcessTable::open(), !dry_run)?;
            for row in tx.view().session_rows(false) {
                if row.state == SessionState::Stale && repairs.iter().all(|repair| repair.session_id != row.id) {
                    let reason = format!("it has been quiet since {}", row.last_heartbeat_at);
                    repairs.push(tx.end_as_stale(row.id, row.registration.task_id, reason, !dry_run)?);
                }
            }
            Ok(repairs)
        })
    }
}

impl Transaction<'_> {
    /// Records the exits on the caller's host, and gives the sessions that they ended. It needs the open work.
    pub fn note_exits(&mut self, table: &ProcessTable, apply: bool) -> Result<Vec<SessionRepair>> {
        let mut repairs = Vec::new();
        for Exit { session, pid, resumable } in table.exits(self.view(), &self.caller.host) {
            let task_id = self.view().task_held_by(&session);
            if apply {
                self.record(&session, Event::ProcessExited { task_id: task_id.clone() })?;
            }
            if !resumable {
                repairs.push(self.end_as_stale(session, task_id, format!("its process {pid} is gone"), apply)?);
            }
        }
        Ok(repairs)
    }

    fn end_as_stale(
        &mut self,
        session_id: SessionId,
        task_id: Option<TaskId>,
        reason: String,
        applied: bool,
    ) -> Result<SessionRepair> {
        if applied {
            let end = SessionEnd { status: SessionStatus::Stale, reason: Some(reason.clone()), exit_code: None };
            self.record(&session_id, Event::SessionEnded(end))?;
        }
        Ok(SessionRepair { session_id, task_id, action: "mark_stale", reason, applied })
    }
}
