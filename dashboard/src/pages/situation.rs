//! The word for how a wait or an action of the plan stands. Each has one meaning, on every page and in the state menu.

use fairway_model::review::Verdict;
use fairway_model::tasks::EvidenceResult;
use fairway_model::vocabulary;
use fairway_rules::coordinator::{Class, PlanAction};
use fairway_rules::waits::{Action, Wait, WaitKind, WaitState};

use super::badges::{ACT, BLOCKED, Badge, CLOSED, FAILED, GOOD, IDLE, MERGE, PERSON, STALE, WAITING, WORKING};
use super::widgets::words;

vocabulary! {
    /// Most urgent first.
    pub enum Situation("state") {
        Question = "question",
        NeedsPermission = "needs_permission",
        YoursToMerge = "yours_to_merge",
        NoReviewer = "no_reviewer",
        OverBudget = "over_budget",
        Stuck = "stuck",
        NotDelivered = "not_delivered",
        Overdue = "overdue",
        Abandoned = "abandoned",
        Silent = "silent",
        NeverSeen = "never_seen",
        Rejected = "rejected",
        ChangesAsked = "changes_asked",
        Failed = "failed",
        NoResult = "no_result",
        Passed = "passed",
        GateNotMet = "gate_not_met",
        NeedsAction = "needs_action",
        ReadyToMerge = "ready_to_merge",
        CanClose = "can_close",
        Blocked = "blocked",
        Outdated = "outdated",
        CanStart = "can_start",
        Held = "held",
        Queued = "queued",
        Waiting = "waiting",
        Seen = "seen",
        Optional = "optional",
        Working = "working",
        Resolved = "resolved",
        Cancelled = "cancelled",
    }
}

impl Situation {
    pub fn of_wait(wait: &Wait) -> Self {
        let outcome_is = |word| wait.outcome == Some(word);
        match (wait.state, wait.action) {
            (WaitState::Cancelled, _) => Self::Cancelled,
            _ if wait.settled => Self::Resolved,
            (WaitState::Ready, _) if outcome_is(Verdict::Reject.as_str()) => Self::Rejected,
            (WaitState::Ready, Action::AddressReviewChanges) => Self::ChangesAsked,
            _ if wait.kind == WaitKind::Review && !wait.blocking => Self::Optional,
            _ if wait.kind == WaitKind::TrackMemory => Self::Outdated,
            (_, Action::AnswerQuestion) => Self::Question,
            (_, Action::AnswerPrompt) => Self::NeedsPermission,
            (_, Action::MergePullRequest) => Self::YoursToMerge,
            (_, Action::MappingRequired) => Self::NoReviewer,
            (_, Action::RenewBudget) => Self::OverBudget,
            _ if wait.needs_person() => Self::Stuck,
            (_, Action::ResolveBlocker) => Self::Blocked,
            (WaitState::NotificationFailed, _) => Self::NotDelivered,
            (WaitState::Stale, Action::TakeOverClaim) => Self::Abandoned,
            (WaitState::Stale, Action::InspectSession) => Self::Silent,
            (WaitState::Stale, _) => Self::Overdue,
            (WaitState::Ready, Action::ActOnMonitorResult) => match wait.outcome.and_then(|word| word.parse().ok()) {
                Some(EvidenceResult::Pass) => Self::Passed,
                Some(EvidenceResult::Fail) => Self::Failed,
                _ => Self::NoResult,
            },
            (WaitState::Ready, action) | (WaitState::Acknowledged, action @ Action::RunMergeReady) => {
                Self::to_do(action)
            }
            (WaitState::Pending, _) if wait.is_untold() => Self::NeedsAction,
            (WaitState::Pending, Action::AwaitMerge) => Self::Queued,
            (WaitState::Pending, _) => Self::Waiting,
            (WaitState::Acknowledged, _) => Self::Seen,
        }
    }

    pub fn of_action(action: &PlanAction) -> Self {
        if let Some(wait) = &action.wait {
            return Self::of_wait(wait);
        }
        match (action.classification, action.action) {
            (_, Action::ProvideInput) => Self::Question,
            (_, Action::AwaitDependency) => Self::Held,
            (_, Action::TakeOverClaim) => Self::Abandoned,
            (_, Action::RefreshCheckpoint | Action::InspectSession) => Self::Silent,
            (_, Action::RecordSessionProof) => Self::NeverSeen,
            (Class::NeedsPerson, _) => Self::Stuck,
            (Class::NotificationFailed, _) => Self::NotDelivered,
            (Class::Stale, _) => Self::Overdue,
            (Class::Actionable | Class::Reconcile | Class::Upkeep, action) => Self::to_do(action),
            (Class::Blocked, _) => Self::Blocked,
            (Class::Ready, _) => Self::CanStart,
            (Class::Waiting, _) => Self::Waiting,
            (Class::Active, _) => Self::Working,
        }
    }

    fn to_do(action: Action) -> Self {
        match action {
            Action::RunMergeReady => Self::ReadyToMerge,
            Action::CloseTask => Self::CanClose,
            Action::ResolveMergeBlockers | Action::CommitChanges => Self::GateNotMet,
            _ => Self::NeedsAction,
        }
    }

    pub fn badge(self) -> Badge {
        let look = match self {
            Self::Question | Self::NeedsPermission | Self::YoursToMerge | Self::Stuck => PERSON,
            Self::NoReviewer | Self::NotDelivered | Self::Rejected | Self::Failed | Self::NoResult => FAILED,
            Self::OverBudget | Self::Blocked => BLOCKED,
            Self::Overdue | Self::Abandoned | Self::Silent | Self::NeverSeen => STALE,
            Self::ChangesAsked => ("stale", "redo"),
            Self::Outdated => ("idle", "redo"),
            Self::Passed => GOOD,
            Self::GateNotMet | Self::NeedsAction | Self::CanStart => ACT,
            Self::ReadyToMerge | Self::CanClose => MERGE,
            Self::Held => ("idle", "clock"),
            Self::Queued | Self::Waiting => WAITING,
            Self::Seen => ("working", "eye"),
            Self::Optional => IDLE,
            Self::Working => WORKING,
            Self::Resolved => ("closed", "check"),
            Self::Cancelled => CLOSED,
        };
        Badge::new(look, words(self.as_str()))
    }
}
