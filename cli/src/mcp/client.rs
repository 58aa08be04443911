//! Who is calling, and their way into the project.

use std::path::PathBuf;

use fairway_append::Writer;
use fairway_model::{Caller, Result, Role, SessionId};
use fairway_store::{Project, Reader};
use fairway_watching::{nested_session, recognise};
use rmcp::model::RequestMetaObject;

/// Each call opens the project afresh, as a command does, so an edited config or a restored database needs no restart.
#[derive(Clone)]
pub struct Client {
    pub config: Option<PathBuf>,
    pub database: Option<String>,
    pub caller: Caller,
    /// The session of the thread that made this call, where the client says.
    pub thread: Option<SessionId>,
}

impl Client {
    /// One Codex process serves many threads, so it names the thread in each request.
    pub(super) fn for_request(&self, meta: &RequestMetaObject) -> Self {
        Self { thread: meta.get("threadId").and_then(|id| id.as_str()?.parse().ok()), ..self.clone() }
    }

    fn project(&self) -> Result<Project> {
        Project::find(self.config.as_deref(), self.database.as_deref())
    }

    pub(super) fn reader(&self) -> Result<Reader> {
        Reader::open(self.project()?)
    }

    pub(super) fn writer(&self) -> Result<Writer> {
        self.writer_as(None)
    }

    /// The session is the one that the agent's hook registered. The server outlives a `/clear`, so it asks each time.
    pub(super) fn writer_as(&self, role: Option<Role>) -> Result<Writer> {
        let mut caller = Caller { role: role.or(self.caller.role.clone()), request_id: None, ..self.caller.clone() };
        let mut writer = Writer::open(self.project()?, caller.clone())?;
        let own = match self.thread.clone() {
            None => writer.session_of_process(&caller.host, std::os::unix::process::parent_id())?,
            thread => thread,
        };
        caller.session = match caller.session {
            Some(named) => Some(nested_session(&mut writer, named, own)?),
            None => own,
        };
        writer.caller = recognise(&mut writer, caller)?;
        Ok(writer)
    }
}
