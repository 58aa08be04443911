//! What a parked party waits for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Domain, Role, Subject, TaskId, Time, TrackId, WaitId};

/// What a parked party wants to hear of.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Focus {
    /// Whatever it is the one to act on.
    Mine,
    Task(TaskId),
    Track(TrackId),
    /// Requests for this domain's review.
    Domain(Domain),
    Wait {
        wait_id: WaitId,
        subject: Subject,
    },
}

impl Focus {
    pub fn task_id(&self) -> Option<&TaskId> {
        match self {
            Self::Task(id) => Some(id),
            Self::Wait { subject, .. } => subject.task_id(),
            Self::Mine | Self::Track(_) | Self::Domain(_) => None,
        }
    }
}

impl std::fmt::Display for Focus {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Mine => f.write_str("its own work"),
            Self::Task(id) => write!(f, "task {id}"),
            Self::Track(id) => write!(f, "track {id}"),
            Self::Domain(domain) => write!(f, "review requests for {domain}"),
            Self::Wait { wait_id, .. } => wait_id.fmt(f),
        }
    }
}

vocabulary! {
    #[derive(Default)]
    pub enum ParkReason("reason for parking") {
        /// It called `wait block` or the `wait` tool.
        #[default]
        Asked = "asked",
        /// Its turn ended with something outstanding.
        Waiting = "waiting",
        /// Its turn ended with nothing outstanding.
        Idle = "idle",
    }
}

/// It outlives the command that made it, and ends when the party has had news.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Park {
    pub focus: Focus,
    pub role: Option<Role>,
    /// Until then the party is asking for news itself. Afterwards only a wake reaches it.
    pub listening_until: Time,
    #[serde(default)]
    pub reason: ParkReason,
    /// A ready task is news for it too.
    #[serde(default)]
    pub takes_work: bool,
}

impl Park {
    /// Its role and time are filled in as it is recorded.
    pub fn asked(focus: Focus, takes_work: bool) -> Self {
        Self { focus, role: None, listening_until: Time::default(), reason: ParkReason::Asked, takes_work }
    }
}
