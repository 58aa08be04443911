//! The kinds of news.

vocabulary! {
    /// Most urgent first.
    pub enum NewsKind("kind of news") {
        ReviewFailed = "review_failed",
        Failed = "failed",
        ReviewStale = "review_stale",
        Stale = "stale",
        Question = "question",
        /// An agent asks for permission.
        AtPrompt = "at_prompt",
        TurnsFailing = "turns_failing",
        OverBudget = "over_budget",
        /// Starting another agent will not help.
        Stalled = "stalled",
        AwaitingInput = "awaiting_input",
        Blocked = "blocked",
        /// Nobody hears the request, or asking again will not help.
        ReviewStuck = "review_stuck",
        ForgeFailing = "forge_failing",
        /// A pull request meets every gate, and a person is to merge it.
        Mergeable = "mergeable",
        ChangesRequested = "changes_requested",
        /// Approved work has to be rebased.
        Conflicts = "conflicts",
        Approved = "approved",
        Ready = "ready",
        ReviewRequested = "review_requested",
        TaskFinished = "task_finished",
        /// Only for those who are parked on that very wait.
        Settled = "settled",
    }
}

impl NewsKind {
    /// It wakes no agent, and no agent can acknowledge it away.
    pub fn is_for_a_person(self) -> bool {
        matches!(
            self,
            Self::Question
                | Self::AtPrompt
                | Self::TurnsFailing
                | Self::OverBudget
                | Self::Stalled
                | Self::AwaitingInput
                | Self::Blocked
                | Self::ReviewStuck
                | Self::ForgeFailing
                | Self::Mergeable
        )
    }

    /// Its name in a webhook.
    pub fn event(self) -> &'static str {
        match self {
            Self::ReviewFailed => "review_wait.notification_failed",
            Self::Failed => "wait.notification_failed",
            Self::ReviewStale => "review_wait.stale",
            Self::Stale => "wait.stale",
            Self::Question => "wait.question",
            Self::AtPrompt => "session.at_prompt",
            Self::TurnsFailing => "session.failing",
            Self::OverBudget => "budget.spent",
            Self::Stalled => "task.stalled",
            Self::AwaitingInput => "task.awaiting_input",
            Self::Blocked => "task.blocked",
            Self::ReviewStuck => "review_wait.stuck",
            Self::ForgeFailing => "forge.failing",
            Self::Mergeable => "pull_request.mergeable",
            Self::ChangesRequested | Self::Approved => "review_wait.resolved",
            Self::Conflicts => "task.conflicts",
            Self::Ready => "wait.ready",
            Self::ReviewRequested => "review_wait.requested",
            Self::TaskFinished => "task.finished",
            Self::Settled => "wait.settled",
        }
    }
}
