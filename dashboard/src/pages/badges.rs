//! How each state looks: always a shape and a word, and a colour only besides.

use askama::Template;
use askama::filters::HtmlSafe;
use fairway_model::config::Config;
use fairway_model::review::{NotificationState, ReviewStatus, Verdict};
use fairway_model::tasks::EvidenceResult;
use fairway_model::{Event, Status};
use fairway_rules::liveness::SessionState;
use fairway_rules::waits::Wait;
use fairway_rules::wakes::WakeState;

use super::situation::Situation;
use super::widgets::{Icon, words};
use crate::shown::GateRow;

/// A class of the stylesheet, and a symbol.
pub type Look = (&'static str, &'static str);

pub const PERSON: Look = ("person", "person");
pub const FAILED: Look = ("failed", "failed");
pub const STALE: Look = ("stale", "warning");
pub const WAITING: Look = ("waiting", "clock");
pub const WORKING: Look = ("working", "half");
pub const ACT: Look = ("working", "arrow");
pub const GOOD: Look = ("good", "check");
pub const MERGE: Look = ("good", "merge");
pub const BLOCKED: Look = ("failed", "blocked");
pub const IDLE: Look = ("idle", "circle");
pub const CLOSED: Look = ("closed", "dash");

#[derive(Template, Clone)]
#[template(ext = "html", source = r#"<span class="state {{ tone }}">{{ icon }}{{ label }}</span>"#)]
pub struct Badge {
    pub tone: &'static str,
    pub icon: Icon,
    pub label: String,
}

impl HtmlSafe for Badge {}

pub fn status_name(status: impl AsRef<str>) -> String {
    match status.as_ref() {
        Status::TODO => "To do".into(),
        Status::REVIEW => "In review".into(),
        other => words(other),
    }
}

impl Badge {
    pub fn new((tone, icon): Look, label: impl Into<String>) -> Self {
        Self { tone, icon: Icon(icon), label: label.into() }
    }

    pub fn status(config: &Config, status: &Status) -> Self {
        let look = match status.as_str() {
            Status::TODO => IDLE,
            Status::REVIEW => ("person", "eye"),
            Status::BLOCKED => BLOCKED,
            _ if config.states.closes(status) => GOOD,
            _ if config.states.is_terminal(status) => CLOSED,
            _ => WORKING,
        };
        Self::new(look, status_name(status))
    }

    pub fn wait(wait: &Wait) -> Self {
        Situation::of_wait(wait).badge()
    }

    /// Whether the other side knows. Only proof gets the tick.
    pub fn contact(status: ReviewStatus, asked: bool) -> Option<Self> {
        Some(match status {
            ReviewStatus::MissingNotification if !asked => Self::new(("idle", "silent"), "Not requested yet"),
            ReviewStatus::MissingNotification => Self::new(("stale", "silent"), "Nobody has been told"),
            ReviewStatus::HandoffRecorded => Self::new(("stale", "silent"), "Handed off, unconfirmed"),
            ReviewStatus::SentAwaitingAck => Self::new(("idle", "sent"), "Sent, unconfirmed"),
            ReviewStatus::NotificationFailed => Self::new(FAILED, "Not delivered"),
            ReviewStatus::NotificationDelivered => Self::new(GOOD, "Delivered"),
            ReviewStatus::ReviewAcknowledged => Self::new(GOOD, "Acknowledged"),
            ReviewStatus::ReviewRecorded => return None,
        })
    }

    pub fn delivery(state: &NotificationState) -> Self {
        match state.review_status() {
            Some(ReviewStatus::NotificationFailed) => Self::new(FAILED, "Not delivered"),
            Some(ReviewStatus::NotificationDelivered) => Self::new(GOOD, "Delivered"),
            Some(ReviewStatus::ReviewAcknowledged | ReviewStatus::ReviewRecorded) => Self::new(GOOD, "Acknowledged"),
            Some(ReviewStatus::SentAwaitingAck) => Self::new(("idle", "sent"), "Sent, unconfirmed"),
            Some(ReviewStatus::HandoffRecorded | ReviewStatus::MissingNotification) | None => {
                Self::new(IDLE, "Not sent")
            }
        }
    }

    pub fn logged() -> Self {
        Self::new(("stale", "silent"), "Only logged")
    }

    pub fn wake(state: &WakeState) -> Self {
        match state {
            WakeState::NotificationFailed => Self::new(FAILED, "Not delivered"),
            WakeState::Retrying => Self::new(("stale", "redo"), "Retrying"),
            WakeState::Held => Self::new(WAITING, "Recipient is busy"),
            WakeState::Due => Self::new(WAITING, "To be sent"),
            WakeState::OverBudget => Self::new(BLOCKED, "Over budget"),
            WakeState::Muted => Self::new(("idle", "silent"), "Muted"),
            WakeState::Sent => Self::new(("idle", "sent"), "Sent, unconfirmed"),
            WakeState::NotificationDelivered => Self::new(GOOD, "Delivered"),
            WakeState::Acknowledged => Self::new(GOOD, "Acknowledged"),
            WakeState::Dropped => Self::new(CLOSED, "No longer needed"),
        }
    }

    pub fn verdict(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Approve => Self::new(GOOD, "Approved"),
            Verdict::Changes => Situation::ChangesAsked.badge(),
            Verdict::Reject => Situation::Rejected.badge(),
        }
    }

    pub fn evidence(result: &EvidenceResult) -> Self {
        let look = match result {
            EvidenceResult::Pass => return Situation::Passed.badge(),
            EvidenceResult::Fail => return Situation::Failed.badge(),
            EvidenceResult::Partial => STALE,
            EvidenceResult::Skipped => CLOSED,
            EvidenceResult::Blocked => BLOCKED,
        };
        Self::new(look, words(result.as_str()))
    }

    pub fn gate(gate: &GateRow) -> Self {
        match (gate.ok, gate.blocking) {
            (true, _) => Self::new(GOOD, "Met"),
            (false, true) => Self::new(("stale", "circle"), "Not met"),
            (false, false) => Self::new(IDLE, "Advisory"),
        }
    }

    pub fn session(state: &SessionState) -> Self {
        match state {
            SessionState::AtPrompt => Situation::NeedsPermission.badge(),
            SessionState::Failed => Situation::Failed.badge(),
            SessionState::Gone => Self::new(FAILED, "Exited"),
            SessionState::Stale => Situation::Silent.badge(),
            SessionState::OutOfUsage => Self::new(STALE, "At usage limit"),
            SessionState::MissingProof => Situation::NeverSeen.badge(),
            SessionState::Interrupted => Self::new(WAITING, "Interrupted"),
            SessionState::Working => Situation::Working.badge(),
            SessionState::Parked => Situation::Waiting.badge(),
            SessionState::Idle => Self::new(WAITING, "Idle"),
            SessionState::Complete => Self::new(CLOSED, "Ended"),
        }
    }

    /// For a timeline, where the few facts that turn a task stand out from the many that do not.
    pub fn event(config: &Config, event: &Event) -> Self {
        match event {
            Event::StatusChanged(change) => Self::status(config, &change.to_status),
            Event::Claimed(claim) => Self::status(config, &claim.status),
            Event::Reviewed(review) => Self::verdict(review.verdict),
            Event::Evidence(evidence) => Self::evidence(&evidence.result),
            Event::Notified(notification) => Self::delivery(&notification.state),
            Event::Wake(wake) => Self::delivery(&wake.state),
            Event::Routed(_) | Event::Handoff(_) | Event::Handback(_) => Self::new(ACT, ""),
            _ => Self::new(("idle", "dot"), ""),
        }
    }
}
