//! What a fact is about, and who can be told of it.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::{Error, Result, Role, SessionId, TaskId, TrackId};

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
