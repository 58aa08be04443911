//! An agent's life as its hooks report it: it starts, its turns end, and it exits.

use fairway_append::Writer;
use fairway_host::own_pane;
use fairway_model::sessions::{Focus, SessionEdit, SessionEnd, SessionStatus, Thread};
use fairway_model::{Party, Result, Role, Seq, SessionId, Span, Status};
use fairway_rules::sessions::{SessionRow, session_row};
use fairway_rules::wakes::is_kept_waiting;
use fairway_state::{Task, View};
use fairway_store::{Lease, Reader, Scope};

use super::{end_session, upsert_session};
use crate::listening::park_caller;

/// Claude Code ignores a hook that brings it back more often than this with no tool call in between.
pub const WAKES_IN_A_ROW: u32 = 8;

/// An agent's process and thread, as one of its hooks sees them.
#[derive(Debug, Clone)]
pub struct Attendance {
    pub session: SessionId,
    pub thread: Thread,
    pub pid: Option<u32>,
}

/// How often a hook has brought the session back since it last recorded anything itself.
pub fn idle_wakes(reader: &mut Reader, view: View<'_>, session: &SessionId) -> Result<u32> {
    let last_seen =
        view.world.parties.get(&Party::Session(session.clone())).map_or(0, |presence| presence.last_seen.seq);
    let name = streak_name(session);
    let streak = reader.leases(&name)?.into_iter().find(|lease| lease.name == name).and_then(|lease| {
        let (wakes, head) = lease.note.split_once(' ')?;
        wakes.parse().ok().filter(|_| head.parse().is_ok_and(|head: Seq| last_seen <= head))
    });
    Ok(streak.unwrap_or(0))
}

fn streak_name(session: &SessionId) -> String {
    format!("hook {session}")
}

/// Registers the session at its thread and pane. It keeps the role that it had, unless the caller has one.
pub fn attend(writer: &mut Writer, attendance: Attendance) -> Result<SessionRow> {
    let Attendance { session, thread, pid } = attendance;
    let known = session_row(writer.snapshot(Scope::Subjects(vec![(&session).into()]), None)?.view(), &session);
    let role = writer.caller.role.clone().or(known.map(|row| row.registration.role)).unwrap_or_else(Role::agent);
    upsert_session(
        writer,
        SessionEdit {
            id: Some(session),
            role: Some(role),
            thread: Some(thread),
            pane: own_pane(),
            pid,
            ..SessionEdit::default()
        },
    )
}

pub fn count_idle_wakes(writer: &mut Writer, session: &SessionId, wakes: u32) -> Result<()> {
    writer.write(|tx| {
        let note = format!("{wakes} {}", tx.view().world.head);
        let expires_at = tx.now + Span::hours(24 * 30);
        tx.put_leases(&[Lease { name: streak_name(session), holder: session.to_string(), expires_at, note }])
    })
}

/// The agent has exited. A session that is kept waiting stays parked, so that the watcher can resume its thread.
/// One that was `cleared` has a successor in the same process, which takes its news by having its role.
pub fn leave(mut writer: Writer, session: &SessionId, cleared: bool) -> Result<()> {
    writer.write(|tx| tx.drop_leases([streak_name(session)]))?;
    let snapshot = writer.snapshot(Scope::Open, None)?;
    let Some(row) = session_row(snapshot.view(), session) else { return Ok(()) };
    if !cleared && is_kept_waiting(snapshot.view(), &Party::Session(row.id), Some(&row.registration.role)) {
        return park_caller(writer, Focus::Mine, Span::ZERO).map(drop);
    }
    let is_in_hand =
        |task: &&Task| task.status.is(Status::IN_PROGRESS) && task.author_session.as_ref() == Some(session);
    let task = row.registration.task_id.as_ref().and_then(|id| snapshot.view().task(id).ok());
    // Nothing else would ever move that task on, so this is news for the coordinator.
    let (status, reason) = match task.filter(is_in_hand).filter(|_| !cleared) {
        Some(task) => (SessionStatus::Stale, Some(format!("it exited in the middle of {}", task.id()))),
        None => (SessionStatus::Ended, None),
    };
    end_session(&mut writer, session, SessionEnd { status, reason, exit_code: None }).map(drop)
}
