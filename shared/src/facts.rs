//! Everything that happens is one of these facts, appended to one ordered log and never changed.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::adopt::Adoption;
use crate::advisory::Advice;
use crate::git::Sighting;
use crate::live::{RetryBudget, WindowPhase};
use crate::memory::MemoryChange;
use crate::review::{Notification, Review, Routing};
use crate::sessions::{Park, Registration, SessionEnd};
use crate::tasks::{Checkpoint, Claim, Definition, Evidence, Handoff, ImportedState, Transition};
use crate::usage::Usage;
use crate::waits::{AddedWait, Handback, Monitor, MonitorResult, Settlement};
use crate::wakes::WakeAttempt;
use crate::{Domain, Error, Result, Role, SessionId, TaskId, Time, TrackId};

/// A fact's place in the log. It alone decides order, and it is the id by which the fact is cited.
pub type Seq = i64;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Fact {
    pub seq: Seq,
    pub at: Time,
    /// The session id, or else `user@host`.
    pub actor: Arc<str>,
    pub role: Option<Role>,
    pub session: Option<SessionId>,
    pub subject: Subject,
    pub event: Event,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, strum::IntoStaticStr)]
#[serde(tag = "type", content = "data", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Event {
    /// A task was added, or its whole definition replaced.
    Defined(Arc<Definition>),
    StateImported(Box<ImportedState>),
    Claimed(Box<Claim>),
    StatusChanged(Box<Transition>),
    DomainsDropped {
        domains: Vec<Domain>,
        reason: Option<String>,
    },
    GitSeen(Box<Sighting>),
    Evidence(Box<Evidence>),
    Handoff(Box<Handoff>),
    Routed(Box<Routing>),
    Reviewed(Box<Review>),
    Notified(Box<Notification>),
    Checkpoint(Box<Checkpoint>),
    Handback(Box<Handback>),
    HandbackSuperseded {
        handoff_id: Seq,
        replacement_handoff_id: Option<Seq>,
        reason: String,
    },
    MonitorStarted(Box<Monitor>),
    MonitorFinished(Box<MonitorResult>),
    WaitAdded(Box<AddedWait>),
    WaitSettled(Box<Settlement>),
    Wake(Arc<WakeAttempt>),
    SessionRegistered(Box<Registration>),
    SessionEnded(SessionEnd),
    /// The session's process was found gone, while it was on this task.
    ProcessExited {
        task_id: Option<TaskId>,
    },
    Parked(Box<Park>),
    /// The party had news, which ends the park that began at this fact.
    Unparked {
        park: Seq,
    },
    Memory(Box<MemoryChange>),
    WindowPhase(Box<WindowPhase>),
    RetryBudget(Box<RetryBudget>),
    FollowUpCreated {
        finding: String,
        task_id: TaskId,
    },
    Usage(Box<Usage>),
    Advice(Box<Advice>),
    /// The facts before this one came from a database of the Go Fairway.
    Adopted(Box<Adoption>),
    /// This news was old when it was adopted, so it wakes nobody.
    Silenced {
        keys: Vec<String>,
    },
    /// Wakes are held until then, for one task or for all. A time in the past lifts the hold.
    Muted {
        task_id: Option<TaskId>,
        until: Time,
    },
}

impl Event {
    pub fn name(&self) -> &'static str {
        self.into()
    }
}

/// Where and when a fact stands in the log.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamp {
    pub seq: Seq,
    pub at: Time,
}

/// A fact's payload beside its id, time and actor: how lists of evidence, reviews and the like are shown.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[schemars(rename = "Recorded{T}")]
pub struct Recorded<T> {
    pub id: Seq,
    pub created_at: Time,
    pub actor: Arc<str>,
    #[serde(flatten)]
    pub fact: T,
}

impl<T> Recorded<T> {
    pub fn stamp(&self) -> Stamp {
        Stamp { seq: self.id, at: self.created_at }
    }
}

impl<T: Clone> Recorded<&T> {
    pub fn cloned(self) -> Recorded<T> {
        Recorded { id: self.id, created_at: self.created_at, actor: self.actor, fact: self.fact.clone() }
    }
}

impl<T> std::ops::Deref for Recorded<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.fact
    }
}

impl Fact {
    pub fn stamp(&self) -> Stamp {
        Stamp { seq: self.seq, at: self.at }
    }

    /// Who recorded it, as [`Caller::party`] gave it.
    pub fn party(&self) -> Party {
        let user = || Party::User(self.actor.rsplit_once('@').map_or(&*self.actor, |(user, _)| user).into());
        self.session.clone().map(Party::Session).or_else(|| self.role.clone().map(Party::Role)).unwrap_or_else(user)
    }

    pub fn recorded<T>(&self, fact: T) -> Recorded<T> {
        Recorded { id: self.seq, created_at: self.at, actor: self.actor.clone(), fact }
    }
}

/// What a fact is about. A subject's state is the fold of its own facts.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Subject {
    Task(TaskId),
    Track(TrackId),
    Party(Party),
    Project,
}

impl Subject {
    pub fn task_id(&self) -> Option<&TaskId> {
        match self {
            Self::Task(id) => Some(id),
            Self::Track(_) | Self::Party(_) | Self::Project => None,
        }
    }
}

impl From<&TaskId> for Subject {
    fn from(id: &TaskId) -> Self {
        Self::Task(id.clone())
    }
}

impl From<&TrackId> for Subject {
    fn from(id: &TrackId) -> Self {
        Self::Track(id.clone())
    }
}

impl From<&SessionId> for Subject {
    fn from(id: &SessionId) -> Self {
        Self::Party(Party::Session(id.clone()))
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Task(id) => write!(f, "task:{id}"),
            Self::Track(id) => write!(f, "track:{id}"),
            Self::Party(party) => party.fmt(f),
            Self::Project => f.write_str("project"),
        }
    }
}

impl FromStr for Subject {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.split_once(':') {
            Some(("task", id)) => id.parse().map(Self::Task),
            Some(("track", id)) => id.parse().map(Self::Track),
            None if text == "project" => Ok(Self::Project),
            _ => text.parse().map(Self::Party),
        }
    }
}

serde_as_text!(Subject);
schema_as_text!(Subject);

/// Someone who can wait and be told. Not an address: those change, and parties can share one.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Party {
    Session(SessionId),
    Role(Role),
    User(Arc<str>),
    /// The person behind `[watcher] escalate_to`.
    Escalation,
}

impl Party {
    pub fn coordinator() -> Self {
        Self::Role(Role::coordinator())
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Session(id) => id.as_str(),
            Self::Role(role) => role.as_str(),
            Self::User(name) => name,
            Self::Escalation => "a person",
        }
    }
}

impl fmt::Display for Party {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Session(id) => write!(f, "session:{id}"),
            Self::Role(role) => write!(f, "role:{role}"),
            Self::User(name) => write!(f, "user:{name}"),
            Self::Escalation => f.write_str("escalation"),
        }
    }
}

impl FromStr for Party {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.split_once(':') {
            Some(("session", id)) => id.parse().map(Self::Session),
            Some(("role", role)) => role.parse().map(Self::Role),
            Some(("user", name)) => Ok(Self::User(name.into())),
            None if text == "escalation" => Ok(Self::Escalation),
            _ => Err(Error::usage(format!("\"{text}\" names no task, track, session, role or user"))),
        }
    }
}

serde_as_text!(Party);
schema_as_text!(Party);

/// Who is recording. Identity is declared, not proven.
#[derive(Debug, Clone, Default)]
pub struct Caller {
    pub role: Option<Role>,
    pub session: Option<SessionId>,
    pub user: String,
    pub host: String,
    /// Makes a write safe to repeat: a second one with this id records nothing.
    pub request_id: Option<String>,
}

impl Caller {
    /// This OS user on this host.
    pub fn local(role: Option<Role>, session: Option<SessionId>) -> Self {
        let user = std::env::var("USER").or_else(|_| whoami::username()).unwrap_or_else(|_| "unknown".into());
        let host = whoami::hostname().unwrap_or_else(|_| "localhost".into());
        Self { role, session, user, host, request_id: None }
    }

    pub fn actor(&self) -> Arc<str> {
        match &self.session {
            Some(session) => session.as_str().into(),
            None => format!("{}@{}", self.user, self.host).into(),
        }
    }

    /// The caller's session, else its role, else its OS user.
    pub fn party(&self) -> Party {
        (self.session.clone().map(Party::Session))
            .or_else(|| self.role.clone().map(Party::Role))
            .unwrap_or_else(|| Party::User(self.user.as_str().into()))
    }
}
