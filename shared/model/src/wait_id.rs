//! The name of a wait.

use std::fmt;
use std::str::FromStr;

use crate::{CheckName, Domain, Error, MonitorId, Result, Seq, SessionId, Subject, TaskId, TrackId, text};

/// Its spelling is stored, typed by users and sent in webhooks, so it never changes.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum WaitId {
    Review(TaskId, Domain),
    /// Every required review of the task has approved.
    Approved(TaskId),
    /// The task's work is on the trunk.
    Landed(TaskId),
    PullRequest(TaskId),
    /// A CI run that failed on the task's pull request.
    CiRun(TaskId, CheckName),
    Handback(Seq),
    LiveWindow(TaskId),
    Monitor(MonitorId),
    Session(SessionId),
    /// A task that its session left in progress, beside the one that the session's own wait is about.
    Abandoned(TaskId),
    /// The agents that are started for a task get nowhere.
    Start(TaskId),
    Memory(TrackId),
    /// The spent budget of a task, or with none, of the day.
    Budget(Option<TaskId>),
    /// Made by `wait add`.
    Added(Seq),
    /// The task itself.
    Task(TaskId),
}

impl WaitId {
    /// The subject that the wait belongs to, if its id tells.
    pub fn subject(&self) -> Option<Subject> {
        match self {
            Self::Review(id, _) | Self::Approved(id) | Self::Landed(id) | Self::LiveWindow(id) | Self::Task(id) => {
                Some(id.into())
            }
            Self::Abandoned(id) | Self::Start(id) => Some(id.into()),
            Self::PullRequest(id) | Self::CiRun(id, _) => Some(id.into()),
            Self::Session(id) => Some(id.into()),
            Self::Memory(id) => Some(id.into()),
            Self::Budget(task) => Some(task.as_ref().map_or(Subject::Project, Subject::from)),
            Self::Handback(_) | Self::Monitor(_) | Self::Added(_) => None,
        }
    }
}

impl fmt::Display for WaitId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Review(task, domain) => write!(f, "{task}/{domain}"),
            Self::Approved(task) => write!(f, "approved:{task}"),
            Self::Landed(task) => write!(f, "landed:{task}"),
            Self::PullRequest(task) => write!(f, "pull:{task}"),
            Self::CiRun(task, name) => write!(f, "ci:{task}:{name}"),
            Self::Handback(seq) => write!(f, "completion:{seq}"),
            Self::LiveWindow(task) => write!(f, "live:{task}"),
            Self::Monitor(id) => write!(f, "monitor:{id}"),
            Self::Session(id) => write!(f, "session:{id}"),
            Self::Abandoned(task) => write!(f, "abandoned:{task}"),
            Self::Start(task) => write!(f, "start:{task}"),
            Self::Memory(track) => write!(f, "memory:{track}"),
            Self::Budget(Some(task)) => write!(f, "budget:{task}"),
            Self::Budget(None) => f.write_str("budget"),
            Self::Added(seq) => write!(f, "wait:{seq}"),
            Self::Task(task) => write!(f, "task:{task}"),
        }
    }
}

impl FromStr for WaitId {
    type Err = Error;

    /// A bare number is a wait that was added.
    fn from_str(typed: &str) -> Result<Self> {
        let typed = typed.trim();
        let read = match (typed.split_once('/'), typed.split_once(':').unwrap_or(("wait", typed))) {
            (Some((task, domain)), _) => task.parse().ok().zip(domain.parse().ok()).map(|(t, d)| Self::Review(t, d)),
            (_, ("approved", task)) => task.parse().ok().map(Self::Approved),
            (_, ("landed", task)) => task.parse().ok().map(Self::Landed),
            (_, ("pull", task)) => task.parse().ok().map(Self::PullRequest),
            (_, ("ci", run)) => {
                run.split_once(':').and_then(|(task, name)| Some(Self::CiRun(task.parse().ok()?, name.parse().ok()?)))
            }
            (_, ("completion", seq)) => seq.parse().ok().map(Self::Handback),
            (_, ("live", task)) => task.parse().ok().map(Self::LiveWindow),
            (_, ("monitor", id)) => id.parse().ok().map(Self::Monitor),
            (_, ("session", id)) => id.parse().ok().map(Self::Session),
            (_, ("abandoned", task)) => task.parse().ok().map(Self::Abandoned),
            (_, ("start", task)) => task.parse().ok().map(Self::Start),
            (_, ("memory", track)) => track.parse().ok().map(Self::Memory),
            (_, ("budget", task)) => task.parse().ok().map(|task| Self::Budget(Some(task))),
            _ if typed == "budget" => Some(Self::Budget(None)),
            (_, ("wait", seq)) => seq.parse().ok().map(Self::Added),
            (_, ("task", task)) => task.parse().ok().map(Self::Task),
            _ => None,
        };
        read.ok_or_else(|| Error::usage(format!("\"{}\" is not the id of a wait", text::excerpt(typed, 140))))
    }
}

serde_as_text!(WaitId);
schema_as_text!(WaitId);
