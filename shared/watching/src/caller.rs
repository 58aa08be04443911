//! Who is calling.

use fairway_host::own_thread;
use fairway_model::{Caller, Party, Result, Role};
use fairway_store::Reader;

/// Fills in what a caller left out: the session that its agent's thread was registered as, and that session's role.
pub fn recognise(reader: &mut Reader, mut caller: Caller) -> Result<Caller> {
    caller.role = caller.role.map(|role| reader.project.config.spelled(role));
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
