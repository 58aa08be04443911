//! Registering and ending sessions.

use super::{Agent, Launch, Pane, ProcessTable, Registration, SessionEdit, SessionEnd, SessionRow, Thread};
use crate::store::Transaction;
use crate::{Caller, Error, Event, Party, Reader, Result, Role, Scope, SessionId, Subject, TaskId, Time, Writer, text};

impl SessionEdit {
    /// Takes the address from this process's environment, unless one was given. Only for the caller's own session.
    pub fn with_address_from_environment(mut self) -> Self {
        if self.thread.is_none() && self.pane.is_none() {
            let provider = self.provider.as_deref().map(str::parse::<Agent>).transpose();
            self.thread = provider.ok().and_then(Thread::from_environment);
            self.pane = Pane::from_environment();
            if let Some(thread) = &self.thread {
                Launch::note(thread);
            }
        }
        self
    }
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
            Some((session, true)) => session,
            // The process that it ended in says nothing of this new life.
            Some((session, false)) => Registration { pid: None, pid_origin: None, ..session },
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
        let origin = edit.pid.map(|pid| ProcessTable::open().origin_of(pid));
        let gives_address = edit.thread.is_some() || edit.pane.is_some();
        let mut session = before.edited(edit);
        if origin.is_some() || gives_address && session.pid.is_none() {
            (session.host, session.pid_origin) = (Some(self.caller.host.clone()), origin);
        }
        session.provider = session.provider.or(session.thread.as_ref().map(|thread| thread.provider.to_string()));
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
