//! Registering and ending sessions.

use fairway_append::{Record, Transaction, Writer};
use fairway_host::ProcessTable;
use fairway_model::sessions::{Registration, SessionEdit, SessionEnd};
use fairway_model::{Error, Event, Party, Result, Role, SessionId, Subject, TaskId};
use fairway_queries::no_such_session;
use fairway_rules::sessions::{SessionRow, session_row};
use fairway_state::Task;

pub fn upsert_session(writer: &mut Writer, edit: SessionEdit) -> Result<SessionRow> {
    writer.write(|tx| {
        let id = register(tx, edit.clone())?;
        Ok(session_row(tx.view(), &id).expect("it was just registered"))
    })
}

pub fn end_session(writer: &mut Writer, id: &SessionId, end: SessionEnd) -> Result<SessionRow> {
    if !end.status.is_over() {
        return Err(Error::usage(format!("a session cannot end as {}", end.status)).hint("use ended, failed or stale"));
    }
    writer.write(|tx| {
        if find_session(tx, id)?.ended_at.is_none() {
            tx.record(id, Event::SessionEnded(end.clone().into()))?;
        }
        find_session(tx, id)
    })
}

pub(crate) fn find_session(tx: &mut Transaction<'_>, id: &SessionId) -> Result<SessionRow> {
    tx.load_subjects([&id.into()])?;
    session_row(tx.view(), id).ok_or_else(|| no_such_session(tx.reader, id))
}

fn registration_of(tx: &mut Transaction<'_>, id: &SessionId) -> Result<Option<(Registration, bool)>> {
    tx.load_subjects([&Subject::from(id)])?;
    let presence = tx.view().world.parties.get(&Party::Session(id.clone()));
    Ok(presence.and_then(|presence| Some((presence.session.clone()?, presence.ended.is_none()))))
}

fn role_of_author(task: &Task) -> Role {
    if task.owner.is_anyone() { Role::agent() } else { task.owner.clone() }
}

fn register(tx: &mut Transaction<'_>, mut edit: SessionEdit) -> Result<SessionId> {
    let thread_id = edit.thread.as_ref().and_then(|thread| thread.id.parse().ok());
    let id = edit.id.take().or(tx.caller.session.clone()).or(thread_id);
    let before = id.as_ref().map(|id| registration_of(tx, id)).transpose()?.flatten();
    let task_role = edit.task_id.as_ref().map(|id| tx.task(id)).transpose()?.map(|task| role_of_author(&task));
    let before = match before {
        Some((session, true)) => session,
        // The process that it ended in says nothing of this new life.
        Some((session, false)) => Registration { pid: None, pid_origin: None, ..session },
        None => {
            let missing = || Error::usage("a session needs a role").hint("pass --role, or set FAIRWAY_ROLE");
            let role = edit.role.clone().or(tx.caller.role.clone()).or(task_role).ok_or_else(missing)?;
            Registration {
                session_backend: Some(tx.config.sessions.default_backend.clone()),
                ..Registration::new(role, tx.now)
            }
        }
    };
    if let Some(thread) = edit.thread.as_mut().filter(|thread| thread.cwd.is_none()) {
        thread.cwd = edit.worktree_path.clone().or(tx.reader.project.cwd.to_str().map(Into::into));
    }
    let origin = edit.pid.map(|pid| ProcessTable::open().origin_of(pid));
    let gives_address = edit.thread.is_some() || edit.pane.is_some();
    let held: Vec<_> =
        before.tasks().filter(|held| edit.task_id.as_ref().is_some_and(|new| new != *held)).cloned().collect();
    let changes_task = edit.task_id.is_some();
    let mut session = before.edited(edit);
    if changes_task {
        tx.load_subjects(&held.iter().map(Subject::from).collect::<Vec<_>>())?;
        let view = tx.view();
        let is_held =
            |task: &Task| !view.is_finished(task) && task.author_session.is_some() && task.author_session == id;
        session.earlier_tasks =
            held.into_iter().rev().filter(|held| view.find_task(held).is_some_and(is_held)).collect();
    }
    if origin.is_some() || gives_address && session.pid.is_none() {
        (session.host, session.pid_origin) = (Some(tx.caller.host.clone()), origin);
    }
    session.provider = session.provider.or(session.thread.as_ref().map(|thread| thread.provider.to_string()));
    let id = id.map_or_else(|| format!("{}-{}", session.role, tx.next_seq()).replace('/', "-").parse(), Ok)?;
    let status = session.status;
    tx.record(&id, Event::SessionRegistered(session.into()))?;
    if status.is_over() {
        tx.record(&id, Event::SessionEnded(SessionEnd { status, reason: None, exit_code: None }.into()))?;
    }
    Ok(id)
}

/// A registered session that claims a task is working on it.
pub(crate) fn attach_session(tx: &mut Transaction<'_>, task_id: &TaskId) -> Result<()> {
    let Some(id) = tx.caller.session.clone() else { return Ok(()) };
    if registration_of(tx, &id)?.is_some_and(|(session, live)| !live || session.task_id.as_ref() != Some(task_id)) {
        register(tx, SessionEdit { task_id: Some(task_id.clone()), ..SessionEdit::default() })?;
    }
    Ok(())
}

/// Registers the caller's session as it parks, unless it is known at that address already.
pub(crate) fn keep_session_reachable(
    tx: &mut Transaction<'_>,
    mut edit: SessionEdit,
    focus_task: Option<&TaskId>,
) -> Result<()> {
    let Some(id) = tx.caller.session.clone() else { return Ok(()) };
    match registration_of(tx, &id)? {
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
            let task =
                focus_task.map(|id| tx.task(id)).transpose()?.filter(|task| task.author_session.as_ref() == Some(&id));
            edit.task_id = task.as_ref().map(|task| task.id().clone());
            edit.role =
                Some(tx.caller.role.clone().or(task.map(|task| role_of_author(&task))).unwrap_or_else(Role::agent));
        }
    }
    register(tx, edit).map(drop)
}
