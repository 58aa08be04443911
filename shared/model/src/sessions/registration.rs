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
        }

        /// What to say of a session. What is not given stays as it was.
        #[derive(Debug, Clone, Default)]
        pub struct SessionEdit {
            /// Default: the caller's session, else the agent's thread id, else a new one.
            pub id: Option<SessionId>,
            pub role: Option<Role>,
            pub status: Option<SessionStatus>,
            $(pub $field: Option<$kind>,)*
        }

        impl Registration {
            pub fn new(role: Role, started_at: Time) -> Self {
                Self { role, status: SessionStatus::Running, started_at, host: None, pid_origin: None, $($field: None,)* }
            }

            pub fn edited(self, edit: SessionEdit) -> Self {
                Self {
                    role: edit.role.unwrap_or(self.role),
                    status: edit.status.unwrap_or(SessionStatus::Running),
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
