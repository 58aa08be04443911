//! What a question needs to read.

use fairway_model::sessions::{Focus, Park};
use fairway_model::{Party, Role, Subject, TaskId, Time};

const FEW: usize = 16;

/// What a question is about. What those subjects refer to, and the parties that bear on them, are read too.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Scope {
    /// Unfinished tasks and whatever else can still produce news. Its cost does not grow with history.
    #[default]
    Open,
    /// Open work, and these whether they are finished or not.
    OpenAnd(Vec<Subject>),
    /// One task, which must exist.
    Task(TaskId),
    /// One task, which must exist, with its parent. It says nothing of who is told, or where.
    TaskAlone(TaskId),
    Subjects(Vec<Subject>),
    /// What can bring one party news. Its cost follows that party's work.
    Involving(Involving),
    /// Every live session, and whoever is parked.
    Present,
    /// Subjects with a fact at or after this time, and open work.
    Since(Time),
    All,
}

impl Scope {
    /// Whether it is about a few subjects, as a rule.
    pub(crate) fn is_narrow(&self) -> bool {
        match self {
            Self::Task(_) | Self::TaskAlone(_) | Self::Involving(_) => true,
            Self::Subjects(subjects) => subjects.len() <= FEW,
            Self::Open | Self::OpenAnd(_) | Self::Present | Self::Since(_) | Self::All => false,
        }
    }

    /// The scope of a list command with `--task` and `--all`.
    pub fn of_listing(task: Option<&TaskId>, all: bool) -> Self {
        match task {
            Some(id) => Self::Task(id.clone()),
            None if all => Self::All,
            None => Self::Open,
        }
    }
}

/// Whose news is wanted.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Involving {
    pub(crate) party: Party,
    /// With none, its session's.
    pub(crate) role: Option<Role>,
    /// Also the tasks that the role could claim.
    pub(crate) backlog: bool,
}

impl Scope {
    /// What the party waits for, or can be given a turn on.
    pub fn of_party(party: Party) -> Self {
        Self::Involving(Involving { party, role: None, backlog: false })
    }

    /// Whatever can end the park.
    pub fn of_park(party: Party, park: &Park) -> Self {
        let role = match &park.focus {
            Focus::Task(id) => return Self::Subjects(vec![id.into(), Subject::Party(party)]),
            Focus::Wait { subject, .. } => return Self::Subjects(vec![subject.clone(), Subject::Party(party)]),
            Focus::Track(_) => return Self::Open,
            Focus::Mine if park.takes_work && park.role.is_none() => return Self::Open,
            Focus::Mine => park.role.clone(),
            Focus::Domain(domain) => Some(domain.as_role()),
        };
        Self::Involving(Involving { party, role, backlog: park.takes_work })
    }
}
