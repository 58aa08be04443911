//! Registering, ending and repairing sessions.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Agent, Pane, Registration, SessionEnd, SessionRow, SessionState, SessionStatus, Thread};
use crate::store::Transaction;
use crate::{Caller, Error, Event, Party, Reader, Result, Role, Scope, SessionId, Subject, TaskId, Time, Writer, text};

/// What to say of a session. What is not given stays as it was.
#[derive(Debug, Clone, Default)]
pub struct SessionEdit {
    /// Default: the caller's session, else the agent's thread id, else a new one.
    pub id: Option<SessionId>,
    pub role: Option<Role>,
    pub status: Option<SessionStatus>,
    pub task_id: Option<TaskId>,
    pub provider: Option<String>,
    pub thread: Option<Thread>,
    pub pane: Option<Pane>,
    pub pid: Option<u32>,
    pub lane: Option<String>,
    pub session_backend: Option<String>,
    pub session_name: Option<String>,
    pub worktree_path: Option<String>,
    pub branch: Option<String>,
    pub transcript_path: Option<String>,
    pub monitor_kind: Option<String>,
    pub automation_id: Option<String>,
    pub external_run_id: Option<String>,
    pub poll_command: Option<String>,
    pub manual_until: Option<Time>,
}

impl SessionEdit {
    /// Takes the address from this process's environment, unless one was given. Only for the caller's own session.
    pub fn with_address_from_environment(mut self) -> Self {
        if self.thread.is_none() && self.pane.is_none() {
            let provider = self.provider.as_deref().map(str::parse::<Agent>).transpose();
            self.thread = provider.ok().and_then(Thread::from_environment);
            self.pane = Pane::from_environment();
        }
        self
    }

    fn apply(self, mut session: Registration) -> Registration {
        macro_rules! replace {
            ($($field:ident)*) => { $(session.$field = self.$field.or(session.$field);)* };
        }
        session.role = self.role.unwrap_or(session.role);
        session.status = self.status.unwrap_or(SessionStatus::Running);
        replace!(
            task_id provider thread pane pid lane session_backend session_name worktree_path branch transcript_path
            monitor_kind automation_id external_run_id poll_command manual_until
        );
        session.provider = session.provider.or(session.thread.as_ref().map(|thread| thread.provider.to_string()));
        session
    }
}

/// A session that is gone, although it never said so.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct SessionRepair {
    pub session_id: SessionId,
    pub task_id: Option<TaskId>,
    /// Always `mark_stale`.
    pub action: &'static str,
    pub reason: String,
    pub applied: bool,
}

pub fn is_gone(pid: u32) -> bool {
    let pid = i32::try_from(pid).ok().and_then(rustix::process::Pid::from_raw);
    pid.is_none_or(|pid| rustix::process::test_kill_process(pid) == Err(rustix::io::Errno::SRCH))
}

impl Reader {
    pub(crate) fn no_such_session(&mut self, id: &SessionId) -> Error {
        let known = self.subjects_of_kind("session").unwrap_or_default();
        let names = known.iter().map(|subject| subject.to_string().split_off("session:".len()));
        Error::not_found(format!("there is no session {id}")).hint(text::suggestion(
            id.as_str(),
            names,
            "see `fairway session status --all`",
        ))
    }

    /// Fills in what a caller left out: the session that its agent's thread was registered as, and that session's role.
    pub fn recognise(&mut self, mut caller: Caller) -> Result<Caller> {
        caller.role = caller.role.map(|role| self.project.config.spelled(role));
        let thread = || Thread::from_environment(None)?.id.parse().ok();
        let Some(id) = caller.session.clone().or_else(thread) else { return Ok(caller) };
        if caller.session.is_none() || caller.role.is_none() {
            let party = Party::Session(id.clone());
            if let Some(session) = self.presence(&party)?.and_then(|presence| presence.session) {
                let named = session.role != Role::agent() && self.project.config.check_role(&session.role).is_ok();
                (caller.session, caller.role) = (Some(id), caller.role.or(named.then_some(session.role)));
            }
        }
        Ok(caller)
    }

    pub fn session_rows(&mut self, all: bool, at: Option<Time>) -> Result<Vec<SessionRow>> {
        let scope = if all { Scope::Subjects(self.subjects_of_kind("session")?) } else { Scope::Open };
        Ok(self.snapshot(scope, at)?.view().session_rows(all))
    }
}

impl Writer {
    pub fn upsert_session(&mut self, edit: SessionEdit) -> Result<SessionRow> {
        self.write(|tx| {
            let id = tx.register(edit)?;
            Ok(tx.view().session_row(&id).expect("it was just registered"))
        })
    }

    pub fn end_session(&mut self, id: &SessionId, end: SessionEnd) -> Result<SessionRow> {
        if !end.status.is_over() {
            return Err(
                Error::usage(format!("a session cannot end as {}", end.status)).hint("use ended, failed or stale")
            );
        }
        self.write(|tx| {
            if tx.session(id)?.ended_at.is_none() {
                tx.record(id, Event::SessionEnded(end))?;
            }
            tx.session(id)
        })
    }

    /// Ends, as stale, the sessions whose process is gone or that have been quiet for too long.
    pub fn reconcile_sessions(&mut self, dry_run: bool) -> Result<Vec<SessionRepair>> {
        self.write(|tx| {
            tx.load(Scope::Open)?;
            let repair = |row: SessionRow| {
                let session = row.registration;
                let resumable = row.state == SessionState::Parked && session.thread.is_some();
                let here = session.host.as_ref() == Some(&tx.caller.host);
                let reason = match session.pid.filter(|&pid| here && !resumable && is_gone(pid)) {
                    Some(pid) => format!("its process {pid} is gone"),
                    None if row.state == SessionState::Stale => {
                        format!("it has been quiet since {}", row.last_heartbeat_at)
                    }
                    None => return None,
                };
                Some(SessionRepair {
                    session_id: row.id,
                    task_id: session.task_id,
                    action: "mark_stale",
                    reason,
                    applied: !dry_run,
                })
            };
            let repairs: Vec<_> = tx.view().session_rows(false).into_iter().filter_map(repair).collect();
            for repair in repairs.iter().filter(|repair| repair.applied) {
                let end =
                    SessionEnd { status: SessionStatus::Stale, reason: Some(repair.reason.clone()), exit_code: None };
                tx.record(&repair.session_id, Event::SessionEnded(end))?;
            }
            Ok(repairs)
        })
    }
}

impl Transaction<'_> {
    pub(crate) fn session(&mut self, id: &SessionId) -> Result<SessionRow> {
        self.load_subjects([&id.into()])?;
        self.view().session_row(id).ok_or_else(|| self.reader.no_such_session(id))
    }

    fn registration(&mut self, id: &SessionId) -> Result<Option<(Registration, bool)>> {
        self.load_subjects([&Subject::from(id)])?;
        let presence = self.view().world.parties.get(&Party::Session(id.clone()));
        Ok(presence.and_then(|presence| Some((presence.session.clone()?, presence.ended.is_none()))))
    }

    fn register(&mut self, mut edit: SessionEdit) -> Result<SessionId> {
        let thread_id = edit.thread.as_ref().and_then(|thread| thread.id.parse().ok());
        let id = edit.id.take().or(self.caller.session.clone()).or(thread_id);
        let before = id.as_ref().map(|id| self.registration(id)).transpose()?.flatten();
        let task_role = edit.task_id.as_ref().map(|id| self.task(id)).transpose()?.map(|task| task.owner.clone());
        let before = match before {
            Some((session, _)) => session,
            None => {
                let missing = || Error::usage("a session needs a role").hint("pass --role, or set FAIRWAY_ROLE");
                let role = edit.role.clone().or(self.caller.role.clone()).or(task_role).ok_or_else(missing)?;
                Registration {
                    session_backend: Some(self.config.sessions.default_backend.clone()),
                    ..Registration::new(role, self.now)
                }
            }
        };
        if let Some(thread) = edit.thread.as_mut().filter(|thread| thread.cwd.is_none()) {
            thread.cwd = edit.worktree_path.clone().or(self.reader.project.cwd.to_str().map(Into::into));
        }
        let host = edit.pid.map(|_| self.caller.host.clone()).or(before.host.clone());
        let session = Registration { host, ..edit.apply(before) };
        let id = id.map_or_else(|| format!("{}-{}", session.role, self.next_seq()).parse(), Ok)?;
        let status = session.status;
        self.record(&id, Event::SessionRegistered(session.into()))?;
        if status.is_over() {
            self.record(&id, Event::SessionEnded(SessionEnd { status, reason: None, exit_code: None }))?;
        }
        Ok(id)
    }

    /// A registered session that claims a task is working on it.
    pub(crate) fn attach_session(&mut self, task_id: &TaskId) -> Result<()> {
        let Some(id) = self.caller.session.clone() else { return Ok(()) };
        if self.registration(&id)?.is_some_and(|(session, live)| !live || session.task_id.as_ref() != Some(task_id)) {
            self.register(SessionEdit { task_id: Some(task_id.clone()), ..SessionEdit::default() })?;
        }
        Ok(())
    }

    /// Registers the caller's session as it parks, unless it is known at that address already.
    pub(crate) fn keep_session_reachable(&mut self, mut edit: SessionEdit, focus_task: Option<&TaskId>) -> Result<()> {
        let Some(id) = self.caller.session.clone() else { return Ok(()) };
        match self.registration(&id)? {
            Some((session, live)) => {
                // An address that was registered on purpose is not replaced by one that is merely inherited.
                edit.thread = edit.thread.filter(|_| session.thread.is_none());
                edit.pane =
                    edit.pane.filter(|pane| session.pane.as_ref().is_none_or(|known| known.pane_pid != pane.pane_pid));
                if live && edit.thread.is_none() && edit.pane.is_none() {
                    return Ok(());
                }
            }
            None => {
                let task = focus_task
                    .map(|id| self.task(id))
                    .transpose()?
                    .filter(|task| task.author_session.as_ref() == Some(&id));
                edit.task_id = task.as_ref().map(|task| task.id().clone());
                edit.role =
                    Some(self.caller.role.clone().or(task.map(|task| task.owner.clone())).unwrap_or_else(Role::agent));
            }
        }
        self.register(edit).map(drop)
    }
}
