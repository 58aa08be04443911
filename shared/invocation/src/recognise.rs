//! Who is calling.

use fairway_host::{inherited_threads, own_thread};
use fairway_model::{Caller, Party, Result, Role, SessionId};
use fairway_store::Reader;

/// Fills in what a caller left out: the session that its agent's thread was registered as, and that session's role.
pub fn recognise(reader: &mut Reader, mut caller: Caller) -> Result<Caller> {
    caller.role = caller.role.map(|role| reader.project.config.spelled(role));
    if let Some(named) = caller.session.take() {
        let threads = inherited_threads().into_iter().filter_map(|thread| thread.id.parse().ok());
        caller.session = Some(nested_session(reader, named, threads)?);
    }
    let thread = || own_thread(None)?.id.parse().ok();
    let Some(id) = caller.session.clone().or_else(thread) else { return Ok(caller) };
    if caller.session.is_none() || caller.role.is_none() {
        let party = Party::Session(id.clone());
        if let Some(session) = reader.presence(&party)?.and_then(|presence| presence.session) {
            let named = session.role != Role::agent() && reader.project.config.check_role(&session.role).is_ok();
            (caller.session, caller.role) = (Some(id), caller.role.or(named.then_some(session.role)));
        }
    }
    Ok(caller)
}

/// An agent inherits the session's name from the one that started it. This gives its own, if that is a candidate.
pub fn nested_session(
    reader: &mut Reader,
    named: SessionId,
    candidates: impl IntoIterator<Item = SessionId>,
) -> Result<SessionId> {
    for id in candidates.into_iter().filter(|id| *id != named) {
        let session = reader.presence(&Party::Session(id.clone()))?.and_then(|presence| presence.session);
        if session.is_some_and(|session| session.parent.as_ref() == Some(&named)) {
            return Ok(id);
        }
    }
    Ok(named)
}
