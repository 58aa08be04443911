//! What is known of a session, and an edit to it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Pane, PidOrigin, Thread};
use crate::{Role, SessionId, TaskId, Time};

/// Gives both types the fields that a session can say of itself.
macro_rules! optional_fields {
    ($($(#[$doc:meta])* $field:ident: $kind:ty,)*) => {
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
        pub struct Registration {
            pub role: Role,
            pub status: SessionStatus,
            pub started_at: Time,
            $($(#[$doc])* pub $field: Option<$kind>,)*
            /// The host on which `pid`, `thread` and `pane` mean something.
            pub host: Option<String>,
            pub pid_origin: Option<PidOrigin>,
            /// The tasks that it had claimed, and not finished, when it took `task_id`.
            #[serde(default, skip_serializing_if = "Vec::is_empty")]
            pub earlier_tasks: Vec<TaskId>,
            /// The session whose agent started this one's.
            #[serde(default, skip_serializing_if = "Option::is_none")]
            pub parent: Option<SessionId>,
            /// The one task that the watcher started its agent for.
            #[serde(default, skip_serializing_if = "Option::is_none")]
            pub started_for: Option<TaskId>,
        }

        /// What to say of a session. What is not given stays as it was.
        #[derive(Debug, Clone, Default)]
        pub struct SessionEdit {
            /// Default: the caller's session, else the agent's thread id, else a new one.
            pub id: Option<SessionId>,
            pub role: Option<Role>,
            pub status: Option<SessionStatus>,
            pub parent: Option<Option<SessionId>>,
            $(pub $field: Option<$kind>,)*
        }

        impl Registration {
            pub fn new(role: Role, started_at: Time) -> Self {
                let (status, (host, pid_origin, earlier_tasks, parent)) = (SessionStatus::Running, Default::default());
                Self { role, status, started_at, host, pid_origin, earlier_tasks, parent, started_for: None, $($field: None,)* }
            }

            pub fn edited(self, edit: SessionEdit) -> Self {
                Self {
                    role: edit.role.unwrap_or(self.role),
                    status: edit.status.unwrap_or(SessionStatus::Running),
                    parent: edit.parent.unwrap_or(self.parent),
                    $($field: edit.$field.or(self.$field),)*
                    ..self
                }
            }
        }
    };
}

optional_fields! {
    task_id: TaskId,
    provider: String,
    thread: Thread,
    pane: Pane,
    pid: u32,
    lane: String,
    session_backend: String,
    session_name: String,
    worktree_path: String,
    branch: String,
    transcript_path: String,
    monitor_kind: String,
    automation_id: String,
    external_run_id: String,
    poll_command: String,
    /// A person vouches for the session until then.
    manual_until: Time,
}

impl Registration {
    /// The newest first.
    pub fn tasks(&self) -> impl Iterator<Item = &TaskId> {
        self.task_id.iter().chain(self.earlier_tasks.iter().rev())
    }
}

vocabulary! {
    /// What a session last said of itself.
    pub enum SessionStatus("session status") {
        Starting = "starting",
        Running = "running",
        Blocked = "blocked",
        Ended = "ended" | "completed" | "done",
        Failed = "failed",
        Stale = "stale",
    }
}

impl SessionStatus {
    pub fn is_over(self) -> bool {
        match self {
            Self::Starting | Self::Running | Self::Blocked => false,
            Self::Ended | Self::Failed | Self::Stale => true,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SessionEnd {
    pub status: SessionStatus,
    pub reason: Option<String>,
    pub exit_code: Option<i64>,
}
