//! Who this process runs as.

use fairway_model::{Caller, Role, SessionId};

use crate::machine::host_name;

/// This OS user on this host.
pub fn local_caller(role: Option<Role>, session: Option<SessionId>) -> Caller {
    let user = std::env::var("USER").or_else(|_| whoami::username()).unwrap_or_else(|_| "unknown".into());
    Caller { role, session, user, host: host_name(), request_id: None }
}
