//! The kinds of news.

vocabulary! {
    /// Most urgent first.
    pub enum NewsKind("kind of news") {
        ReviewFailed = "review_failed",
        Failed = "failed",
        ReviewStale = "review_stale",
        Stale = "stale",
        Question = "question",
        ChangesRequested = "changes_requested",
        Approved = "approved",
        Ready = "ready",
        ReviewRequested = "review_requested",
        TaskFinished = "task_finished",
        /// Only for those who are parked on that very wait.
        Settled = "settled",
    }
}

impl NewsKind {
    /// Its name in a webhook.
    pub fn event(self) -> &'static str {
        match self {
            Self::ReviewFailed => "review_wait.notification_failed",
            Self::Failed => "wait.notification_failed",
            Self::ReviewStale => "review_wait.stale",
            Self::Stale => "wait.stale",
            Self::Question => "wait.question",
            Self::ChangesRequested | Self::Approved => "review_wait.resolved",
            Self::Ready => "wait.ready",
            Self::ReviewRequested => "review_wait.requested",
            Self::TaskFinished => "task.finished",
            Self::Settled => "wait.settled",
        }
    }
}
