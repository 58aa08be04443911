//! Everything that happens is one of these facts, appended to one ordered log and never changed.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use crate::adoption::Adoption;
use crate::advisory::Advice;
use crate::failures::CreatedFollowUp;
use crate::forge::{Outage, PullRequest};
use crate::git::Sighting;
use crate::live::{RetryBudget, WindowPhase};
use crate::memory::MemoryChange;
use crate::review::{Comment, CommentResolution, Dismissal, DroppedDomains, MergeOrder, Notification, Review, Routing};
use crate::sessions::{Activity, AgentExit, AgentStart, Park, Registration, SessionEnd};
use crate::spending::{DaySpending, Meter};
use crate::tasks::{Checkpoint, Claim, Definition, Evidence, Handoff, ImportedState, Transition, Withdrawal};
use crate::usage::Usage;
use crate::waits::{AddedWait, Handback, Monitor, MonitorResult, Settlement, Supersession};
use crate::wakes::{Offer, WakeAttempt};
use crate::{Actor, NewsKey, Origin, Party, Recorded, Role, Seq, SessionId, Stamp, Subject, TaskId, Time};

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Fact {
    pub seq: Seq,
    pub at: Time,
    #[serde(flatten)]
    pub origin: Arc<Origin>,
    pub subject: Subject,
    pub event: Event,
}

impl std::ops::Deref for Fact {
    type Target = Origin;

    fn deref(&self) -> &Origin {
        &self.origin
    }
}

impl<'de> Deserialize<'de> for Fact {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // `flatten` would read each fact into a buffer first.
        #[derive(Deserialize)]
        #[serde(expecting = "a fact")]
        struct Flat {
            seq: Seq,
            at: Time,
            actor: Actor,
            role: Option<Role>,
            session: Option<SessionId>,
            subject: Subject,
            event: Event,
        }
        let Flat { seq, at, actor, role, session, subject, event } = Flat::deserialize(deserializer)?;
        Ok(Self { seq, at, origin: Arc::new(Origin { actor, role, session }), subject, event })
    }
}

// Every fact is as large as the largest of these, so a large payload is boxed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, strum::IntoStaticStr)]
#[serde(tag = "type", content = "data", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Event {
    /// A task was added, or its whole definition replaced.
    Defined(Arc<Definition>),
    /// What a file in our own format last said of the task, so that the next import can tell what was edited here.
    Imported {
        /// With none, it is the task's definition.
        given: Option<Arc<Definition>>,
    },
    StateImported(Box<ImportedState>),
    Claimed(Box<Claim>),
    StatusChanged(Box<Transition>),
    DomainsDropped(Box<DroppedDomains>),
    GitSeen(Box<Sighting>),
    PullRequestSeen(Box<PullRequest>),
    /// The verdict that was relayed for `domain` has been dismissed on the forge.
    ReviewDismissed(Box<Dismissal>),
    /// The task's pull request could not be read for so long that a person is told.
    ForgeFailing(Box<Outage>),
    ForgeAnswered {},
    /// A poll has shown that what someone is to be reminded of is still undone.
    ForgeUnchanged {},
    Evidence(Box<Evidence>),
    Withdrawn(Box<Withdrawal>),
    Handoff(Box<Handoff>),
    Routed(Box<Routing>),
    Reviewed(Box<Review>),
    Commented(Box<Comment>),
    /// The thread that began with this comment is settled.
    CommentResolved(Box<CommentResolution>),
    MergeOrdered(Box<MergeOrder>),
    Notified(Box<Notification>),
    Checkpoint(Box<Checkpoint>),
    Handback(Box<Handback>),
    HandbackSuperseded(Box<Supersession>),
    MonitorStarted(Box<Monitor>),
    MonitorFinished(Box<MonitorResult>),
    WaitAdded(Box<AddedWait>),
    WaitSettled(Box<Settlement>),
    Wake(Arc<WakeAttempt>),
    /// News that several could take is one party's for now.
    Offered(Box<Offer>),
    /// The turn that this wake started has failed, so its news is due again.
    Unheard {
        wake: Seq,
    },
    /// The session's current turn was given this wake, which is a fact of `subject`.
    Woken {
        subject: Subject,
        wake: Seq,
    },
    AgentStarted(Box<AgentStart>),
    AgentExited(Box<AgentExit>),
    Activity(Box<Activity>),
    SessionRegistered(Box<Registration>),
    SessionEnded(Box<SessionEnd>),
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
    /// The task's checkpoints and waits so far no longer put it in this track.
    LeftTrack {
        track_id: crate::TrackId,
    },
    WindowPhase(Box<WindowPhase>),
    RetryBudget(Box<RetryBudget>),
    FollowUpCreated(Box<CreatedFollowUp>),
    /// On the project, it belongs to no task.
    Usage(Box<Usage>),
    Metered(Box<Meter>),
    DaySpent(Box<DaySpending>),
    /// Usage so far no longer counts against the budget of this task, or on the project, of this day.
    BudgetRenewed,
    Advice(Box<Advice>),
    /// The facts before this one came from a database of the Go Fairway.
    Adopted(Box<Adoption>),
    /// This news was old when it was adopted, so it wakes nobody.
    Silenced {
        keys: Vec<NewsKey>,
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

    /// Whether it says how the task's pull request or its CI stands.
    pub fn is_from_the_forge(&self) -> bool {
        match self {
            Self::Evidence(evidence) => evidence.ci.is_some(),
            Self::PullRequestSeen(_) | Self::ForgeFailing(_) | Self::ForgeAnswered {} => true,
            _ => false,
        }
    }
}

impl Fact {
    pub fn stamp(&self) -> Stamp {
        Stamp { seq: self.seq, at: self.at }
    }

    /// Whether someone recorded it, as opposed to a wake, a start, a look at git, advice or a count of tokens.
    pub fn is_about_the_work(&self) -> bool {
        match &self.event {
            Event::Notified(notification) => !notification.automatic,
            Event::Wake(_) | Event::Offered(_) | Event::Unheard { .. } | Event::Silenced { .. } => false,
            Event::AgentStarted(_) | Event::AgentExited(_) | Event::GitSeen(_) | Event::MergeOrdered(_) => false,
            Event::Advice(_) | Event::Usage(_) | Event::LeftTrack { .. } => false,
            Event::ForgeUnchanged {} | Event::Imported { .. } => false,
            event if event.is_from_the_forge() => false,
            _ => true,
        }
    }

    /// Who recorded it, as [`Caller::party`] gave it.
    pub fn party(&self) -> Party {
        let user = || Party::User(self.actor.user().into());
        self.session.clone().map(Party::Session).or_else(|| self.role.clone().map(Party::Role)).unwrap_or_else(user)
    }

    pub fn recorded<T>(&self, fact: T) -> Recorded<T> {
        Recorded { id: self.seq, created_at: self.at, actor: self.actor.clone(), fact }
    }
}

/// Every fact of one kind on a task, oldest first: `facts_of!(task, Evidence)`.
#[macro_export]
macro_rules! facts_of {
    ($task:expr, $kind:ident) => {
        $task.facts.iter().filter_map(|fact| match &fact.event {
            $crate::Event::$kind(payload) => Some(fact.recorded(&**payload)),
            _ => None,
        })
    };
}
