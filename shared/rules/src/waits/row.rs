//! The row that every kind of wait is shown as.

use fairway_model::review::ReviewStatus;
use fairway_model::wakes::NewsKind;
use fairway_model::{Domain, NewsKey, NextStep, Occasion, Party, Subject, TaskId, Time, TrackId, WaitId, vocabulary};

use super::Turn;
use crate::reach::Address;

vocabulary! {
    pub enum WaitKind("kind of wait") {
        Review = "review",
        /// Every required review has approved.
        ReviewComplete = "review_complete",
        /// The work is on the trunk.
        Landed = "landed",
        /// A pull request, or a CI run that failed on it.
        PullRequest = "pull_request",
        CompletionHandback = "completion_handback" | "handback",
        LiveWindow = "live_window",
        Monitor = "monitor",
        ProviderSession = "provider_session" | "session",
        TrackMemory = "track_memory" | "memory",
        /// A budget is spent.
        Budget = "budget",
        /// Made by `wait add`.
        Generic = "generic" | "added" | "manual",
        /// The task itself, for those who are parked on it.
        Task = "task",
    }
}

vocabulary! {
    /// Most urgent first.
    pub enum WaitState("state") {
        NotificationFailed = "notification_failed",
        Stale = "stale",
        Ready = "ready",
        Pending = "pending",
        Acknowledged = "acknowledged",
        Cancelled = "cancelled",
    }
}

vocabulary! {
    /// What someone should do next, in a wait's row or in the plan.
    pub enum Action("action") {
        None = "none",
        DeferredReview = "deferred_review",
        RunMergeReady = "run_merge_ready",
        CloseTask = "close_task",
        AddressReviewChanges = "address_review_changes",
        MappingRequired = "mapping_required",
        DeliverNotification = "deliver_notification",
        RecordDeliveryProof = "record_delivery_proof",
        AwaitReview = "await_review",
        /// What `await_review` is to the reviewer.
        GiveReview = "give_review",
        NudgeReviewer = "nudge_reviewer",
        Reroute = "reroute",
        CommitChanges = "commit_changes",
        ResolveMergeBlockers = "resolve_merge_blockers",
        /// Approved work that conflicts with this goes first.
        AwaitMerge = "await_merge",
        AwaitForge = "await_forge",
        MergePullRequest = "merge_pull_request",
        MendForge = "mend_forge",
        InspectTask = "inspect_task",
        DeliverHandback = "deliver_handback",
        ActOnHandback = "act_on_handback",
        EscalateHandback = "escalate_handback",
        AdvanceLiveWindow = "advance_live_window",
        HandleMissedDeadline = "handle_missed_deadline",
        RecordCausalReset = "record_causal_reset",
        CreateFollowUp = "create_follow_up",
        AwaitMonitor = "await_monitor",
        InspectMonitor = "inspect_monitor",
        ActOnMonitorResult = "act_on_monitor_result",
        InspectSession = "inspect_session",
        AnswerPrompt = "answer_prompt",
        ResumeTurn = "resume_turn",
        RecordSessionProof = "record_session_proof",
        RefreshMemory = "refresh_memory",
        AwaitCondition = "await_condition",
        AnswerQuestion = "answer_question",
        Resume = "resume",
        InspectWait = "inspect_wait",
        BreakDeadlock = "break_deadlock",
        StartWatcher = "start_watcher",
        RenewBudget = "renew_budget",
        UnstallTask = "unstall_task",
        TakeOverClaim = "take_over_claim",
        DecideStatus = "decide_status",
        RefreshCheckpoint = "refresh_checkpoint",
        ProvideInput = "provide_input",
        ResolveBlocker = "resolve_blocker",
        AwaitDependency = "await_dependency",
        ClaimTask = "claim_task",
        ContinueWork = "continue_work",
    }
}

/// Why a row is news now.
#[derive(Debug, Clone, PartialEq)]
pub struct Cause {
    pub key: NewsKey,
    pub kind: NewsKind,
    /// Who must act. With none, it is news only to those who are parked.
    pub actor: Option<Party>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Wait {
    pub wait_id: WaitId,
    pub kind: WaitKind,
    pub state: WaitState,
    pub action: Action,
    /// It can quote what someone wrote, so it never enters a prompt.
    pub reason: String,
    /// For a wait added by hand it can be the waiter's own, so prompts use `prompt_command`.
    pub suggested_command: Option<NextStep>,
    pub task_id: Option<TaskId>,
    pub track_id: Option<TrackId>,
    pub domain: Option<Domain>,
    /// Who is held up.
    pub waiting_actor: Party,
    pub waiting_on: String,
    /// Whose turn it is.
    pub next_actor: Turn,
    /// Since when it has been in this state.
    pub since: Time,
    pub wake_when: &'static str,
    /// Where its recipient would be woken.
    pub woken_at: Option<Address>,
    /// The time that goes into its signature. With none, it has no signature.
    pub born: Option<Time>,
    pub created_at: Time,
    pub last_checked_at: Time,
    pub last_wake_attempt_at: Option<Time>,
    pub acknowledged_at: Option<Time>,
    pub expires_at: Option<Time>,
    pub deadline_source: Option<String>,
    /// For a review or a handback: how far the request has got.
    pub delivery_status: Option<ReviewStatus>,
    /// For a review or a monitor: the commit that it is about.
    pub commit_sha: Option<String>,
    /// A review's verdict, a monitor's result or a live window's phase.
    pub outcome: Option<&'static str>,
    pub question: Option<String>,
    /// To the question. From `wait block`, also the reason that a reviewer gave with `changes` or `reject`.
    pub answer: Option<String>,
    /// Whether it stops the task from closing.
    pub blocking: bool,
    /// Nothing is left to do about it, so lists leave it out unless asked.
    pub settled: bool,
    pub subject: Subject,
    pub causes: Vec<Cause>,
    /// Who is woken when it fires.
    pub recipient: Party,
    /// Where the waiter asked to be woken, if not at its usual address.
    pub address: Option<Address>,
    /// Made of ids alone.
    pub prompt_command: Option<NextStep>,
}

impl Wait {
    /// A pending row that is `recipient`'s to wait for.
    pub fn new(wait_id: WaitId, kind: WaitKind, subject: Subject, recipient: Party, created_at: Time) -> Self {
        Self {
            wait_id,
            kind,
            state: WaitState::Pending,
            action: Action::None,
            reason: String::new(),
            suggested_command: None,
            task_id: subject.task_id().cloned(),
            track_id: None,
            domain: None,
            waiting_actor: recipient.clone(),
            waiting_on: String::new(),
            next_actor: recipient.clone().into(),
            since: created_at,
            wake_when: "",
            woken_at: None,
            born: None,
            created_at,
            last_checked_at: created_at,
            last_wake_attempt_at: None,
            acknowledged_at: None,
            expires_at: None,
            deadline_source: None,
            delivery_status: None,
            commit_sha: None,
            outcome: None,
            question: None,
            answer: None,
            blocking: false,
            settled: false,
            subject,
            causes: Vec::new(),
            recipient,
            address: None,
            prompt_command: None,
        }
    }

    /// `command` must be made of ids alone.
    pub(crate) fn advise(&mut self, action: Action, reason: impl Into<String>, command: Option<NextStep>) {
        (self.action, self.reason) = (action, reason.into());
        (self.prompt_command, self.suggested_command) = (command.clone(), command);
    }

    pub(crate) fn expire(&mut self, at: Option<Time>, source: &str) {
        (self.expires_at, self.deadline_source) = (at, at.map(|_| source.into()));
    }

    /// Makes it `actor`'s turn, and news to them. `occasion` tells this time from any other.
    pub(crate) fn fire(&mut self, kind: NewsKind, occasion: Occasion, actor: Party) {
        (self.next_actor, self.recipient) = (actor.clone().into(), actor.clone());
        self.causes.push(Cause { key: self.wait_id.key(occasion), kind, actor: Some(actor) });
    }

    /// Makes it news to those who are parked, and to nobody else.
    pub(crate) fn announce(&mut self, kind: NewsKind, occasion: Occasion) {
        self.causes.push(Cause { key: self.wait_id.key(occasion), kind, actor: None });
    }

    pub fn settle(&mut self, state: WaitState, reason: impl Into<String>) {
        (self.state, self.settled) = (state, true);
        self.advise(Action::None, reason, None);
    }

    /// Stale or failed.
    pub fn is_stuck(&self) -> bool {
        matches!(self.state, WaitState::Stale | WaitState::NotificationFailed)
    }

    /// A review that was requested, and of which its reviewer has yet to be told.
    pub fn is_untold(&self) -> bool {
        matches!(self.action, Action::DeliverNotification | Action::Reroute) && self.expires_at.is_some()
    }

    /// Whether no agent can move it on.
    pub fn needs_person(&self) -> bool {
        matches!(
            self.action,
            Action::AnswerQuestion | Action::AnswerPrompt | Action::MappingRequired | Action::UnstallTask
        ) || self.kind == WaitKind::Budget
            || matches!(self.action, Action::MergePullRequest | Action::MendForge)
            || self.causes.iter().any(|cause| cause.kind == NewsKind::TurnsFailing)
    }
}
