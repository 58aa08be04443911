//! Which session a hook speaks for. An agent that another one started inherits its variables, and is not it.

use fairway_append::Writer;
use fairway_host::{ProcessTable, enclosing_agents, inherited_threads, own_pane};
use fairway_model::sessions::{Registration, SessionEdit, Thread};
use fairway_model::{Party, Result, Role, SessionId};

use super::upsert_session;

/// An agent's process and thread, as one of its hooks sees them.
#[derive(Debug, Clone)]
pub struct Attendance {
    /// The session that its environment names.
    pub named: Option<SessionId>,
    pub thread: Thread,
    pub pid: Option<u32>,
}

fn live(writer: &mut Writer, id: &SessionId) -> Result<Option<Registration>> {
    Ok(writer.presence(&Party::Session(id.clone()))?.and_then(|presence| presence.live_session().cloned()))
}

/// The live session that is at this thread, or that was registered by hand with none.
pub fn known_session(writer: &mut Writer, attendance: &Attendance) -> Result<Option<(SessionId, Registration)>> {
    let own: SessionId = attendance.thread.id.parse()?;
    let is_here =
        |session: &Registration| session.thread.as_ref().is_none_or(|thread| thread.id == attendance.thread.id);
    if let Some(session) = live(writer, &own)?.filter(|session| attendance.named.is_none() || session.parent.is_some())
    {
        return Ok(Some((own, session)));
    }
    let Some(named) = &attendance.named else { return Ok(None) };
    Ok(live(writer, named)?.filter(is_here).map(|session| (named.clone(), session)))
}

/// The session of another agent, still running, whose variables or process this one is inside.
fn find_parent(writer: &mut Writer, attendance: &Attendance) -> Result<Option<(SessionId, Registration)>> {
    let (host, table) = (writer.caller.host.clone(), ProcessTable::open());
    let mut candidates: Vec<_> = attendance.named.iter().cloned().collect();
    for pid in enclosing_agents() {
        candidates.extend(writer.session_of_process(&host, pid)?);
    }
    candidates.extend(inherited_threads().iter().filter_map(|thread| thread.id.parse().ok()));
    let is_another_agent = |session: &Registration| {
        let process = session.pid.zip(session.pid_origin.as_ref()).filter(|_| session.host.as_ref() == Some(&host));
        session.thread.as_ref().is_some_and(|thread| thread.id != attendance.thread.id)
            && process.is_some_and(|(pid, origin)| Some(pid) != attendance.pid && !table.has_exited(pid, origin))
    };
    for id in candidates {
        if let Some(session) = live(writer, &id)?.filter(is_another_agent) {
            return Ok(Some((id, session)));
        }
    }
    Ok(None)
}

/// Registers the session at its thread and pane, and makes it the caller. It keeps its role unless the caller has one.
///
/// A nested agent takes neither its parent's name, nor its role, nor its pane.
pub fn attend(writer: &mut Writer, attendance: &Attendance) -> Result<(SessionId, Registration)> {
    let parent = find_parent(writer, attendance)?;
    let named = attendance.named.clone().filter(|named| parent.as_ref().is_none_or(|(parent, _)| parent != named));
    let id = named.map_or_else(|| attendance.thread.id.parse(), Ok)?;
    let pane = own_pane().filter(|own| {
        let theirs = parent.as_ref().and_then(|(_, session)| session.pane.as_ref());
        theirs.is_none_or(|theirs| (&theirs.pane, theirs.server_pid) != (&own.pane, own.server_pid))
    });
    let inherited = |role: &Role| parent.as_ref().is_some_and(|(_, session)| session.role == *role);
    let had =
        writer.presence(&Party::Session(id.clone()))?.and_then(|presence| presence.session).map(|known| known.role);
    let role = writer.caller.role.clone().filter(|role| !inherited(role)).or(had).unwrap_or_else(Role::agent);
    writer.caller.session = Some(id.clone());
    let edit = SessionEdit {
        id: Some(id),
        role: Some(role),
        parent: Some(parent.map(|(id, _)| id)),
        thread: Some(attendance.thread.clone()),
        pane,
        pid: attendance.pid,
        ..SessionEdit::default()
    };
    upsert_session(writer, edit).map(|row| (row.id, row.registration))
}
