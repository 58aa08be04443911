//! Who is calling, and their way into the project.

use fairway_append::Writer;
use fairway_invocation::Invocation;
use fairway_model::{Result, Role, SessionId};
use fairway_store::Reader;

use rmcp::model::RequestMetaObject;

/// Each call opens the project afresh, as a command does, so an edited config or a restored database needs no restart.
#[derive(Clone)]
pub struct Client {
    pub invocation: Invocation,
    /// The session of the thread that made this call, where the client says.
    pub thread: Option<SessionId>,
}

impl Client {
    /// One Codex process serves many threads, so it names the thread in each request.
    pub(super) fn for_request(&self, meta: &RequestMetaObject) -> Self {
        Self { thread: meta.get("threadId").and_then(|id| id.as_str()?.parse().ok()), ..self.clone() }
    }

    pub(super) fn reader(&self) -> Result<Reader> {
        self.invocation.reader_on(self.invocation.find_project()?)
    }

    pub(super) fn writer(&self) -> Result<Writer> {
        self.writer_as(None)
    }

    /// Whether the caller is the coordinator. Only one that has no role of its own can say so with `declared`.
    pub(super) fn coordinates(&self, declared: Option<&Role>) -> Result<bool> {
        Ok(self.writer()?.caller.role.as_ref().or(declared).is_none_or(|role| *role == Role::coordinator()))
    }

    /// The session is the one that the agent's hook registered. The server outlives a `/clear`, so it asks each time.
    pub(super) fn writer_as(&self, role: Option<Role>) -> Result<Writer> {
        let mut invocation = self.invocation.clone();
        (invocation.role, invocation.request_id) = (role.or(invocation.role), None);
        invocation.writer_for(invocation.find_project()?, |writer| match self.thread.clone() {
            None => {
                let host = writer.caller.host.clone();
                writer.session_of_process(&host, std::os::unix::process::parent_id())
            }
            thread => Ok(thread),
        })
    }
}
