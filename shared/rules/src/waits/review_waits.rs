//! Review waits: one row per task and domain, projected from the current round and the policy.

use fairway_model::review::{NotificationState, ReviewStatus, Verdict};
use fairway_model::{Domain, NextStep, Party, Status, StepFields, TaskId, Time, WaitId, facts_of, vocabulary};
use fairway_state::{Round, Task, View};
use schemars::JsonSchema;
use serde::Serialize;

use super::Action;
use super::rework::step_after_changes;
use crate::gates::once_committed;
use crate::reach::reach_of;
use crate::review::{Hearing, Policy, PolicyStatus, Requirement, Route, hearing_of, lapse_of, policy_of, route_for};

/// After this many attempts in one round, asking the same reviewer again is unlikely to help.
const ATTEMPTS_BEFORE_REROUTE: u32 = 3;

vocabulary! {
    pub enum ReviewWaitState("state") {
        NotificationFailed = "notification_failed",
        Stale = "stale",
        Pending = "pending",
        Resolved = "resolved",
        Cancelled = "cancelled",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct ReviewWait {
    pub wait_id: WaitId,
    pub task_id: TaskId,
    pub domain: Domain,
    pub state: ReviewWaitState,
    pub blocking: bool,
    pub reason: String,
    pub action: Action,
    pub target_provider: Option<String>,
    pub target_id: Option<String>,
    pub last_notified_at: Option<Time>,
    pub expected_response_at: Option<Time>,
    pub resolved_at: Option<Time>,
    pub resolved_by: Option<String>,
    pub wake_thread_id: Option<String>,
    pub status: ReviewStatus,
    pub round: u32,
    pub attempts: u32,
    pub verdict: Option<Verdict>,
    pub policy_status: PolicyStatus,
    #[serde(flatten, serialize_with = "StepFields::of")]
    #[schemars(with = "StepFields")]
    pub suggested_command: Option<NextStep>,
    /// For an open request. With none, nobody is there to hear it.
    #[serde(skip)]
    pub hearing: Option<Hearing>,
    /// The request, or a nudge, is open, and nothing says that anyone has tried to tell the reviewer.
    #[serde(skip)]
    pub is_owed: bool,
    /// Only the author's own role could be asked.
    #[serde(skip)]
    pub is_to_the_author: bool,
}

impl ReviewWait {
    pub fn is_open(&self) -> bool {
        match self.state {
            ReviewWaitState::Pending | ReviewWaitState::Stale | ReviewWaitState::NotificationFailed => true,
            ReviewWaitState::Resolved | ReviewWaitState::Cancelled => false,
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct ReviewWaitFilter {
    pub task: Option<TaskId>,
    /// Finished tasks too.
    pub all: bool,
    pub blocking: bool,
    pub stale: bool,
}

impl ReviewWaitFilter {
    /// Whether a row of a task that is shown is wanted.
    pub fn admits(&self, wait: &ReviewWait) -> bool {
        (!self.blocking || wait.blocking) && (!self.stale || wait.state == ReviewWaitState::Stale)
    }
}

/// One domain of one task, with all that decides its row.
struct Case<'a> {
    view: View<'a>,
    task: &'a Task,
    need: &'a Requirement,
    round: &'a Round,
    route: Option<Route>,
    due: Option<Time>,
}

impl Case<'_> {
    /// The first rule that applies gives the state and the action.
    fn decide(&self) -> (ReviewWaitState, Action, String) {
        use ReviewWaitState as State;
        let (domain, verdict) = (&self.need.domain, self.round.verdict.as_ref().map(|review| review.verdict));
        match (self.need.status, verdict) {
            (PolicyStatus::Waived | PolicyStatus::Inherited, _) => {
                (State::Resolved, Action::None, self.need.reason.clone())
            }
            (PolicyStatus::Deferred, _) => (State::Cancelled, Action::DeferredReview, self.need.reason.clone()),
            (PolicyStatus::Dropped, _) => (State::Cancelled, Action::None, self.need.reason.clone()),
            (_, Some(Verdict::Approve)) => {
                match lapse_of(self.task, self.round).filter(|_| !self.view.is_finished(self.task)) {
                    Some(lapse) => (State::Resolved, Action::ResolveMergeBlockers, lapse),
                    None => (State::Resolved, Action::RunMergeReady, format!("{domain} approved")),
                }
            }
            _ if self.view.is_finished(self.task) => {
                (State::Cancelled, Action::None, format!("the task is {}", self.task.status))
            }
            (_, Some(verdict @ (Verdict::Changes | Verdict::Reject))) => {
                (State::Resolved, Action::AddressReviewChanges, format!("{domain} {}", verdict.as_deed()))
            }
            _ if self.round.withdrawn.is_some() => (State::Cancelled, Action::None, "the request was withdrawn".into()),
            (PolicyStatus::Required, None) => self.decide_unanswered(),
        }
    }

    fn decide_unanswered(&self) -> (ReviewWaitState, Action, String) {
        use {ReviewStatus as Status, ReviewWaitState as State};
        let (domain, status, asked) = (&self.need.domain, self.round.status(), self.round.clock().is_some());
        let uncontacted = matches!(status, Status::MissingNotification | Status::HandoffRecorded);
        if self.route.is_none() && (uncontacted || status == Status::NotificationFailed) {
            let reason = format!("nobody can be asked: {domain} has no role, alias, review route or provider target");
            return (State::NotificationFailed, Action::MappingRequired, reason);
        }
        let stale = self.view.has_passed(self.due);
        let timed = if stale { State::Stale } else { State::Pending };
        let or_nudge = |fresh| if stale { Action::NudgeReviewer } else { fresh };
        let (state, action, reason) = match status {
            _ if self.round.waiting_nudge().is_some() => {
                let state = if status == Status::NotificationFailed { State::NotificationFailed } else { timed };
                return (
                    state,
                    Action::DeliverNotification,
                    "the reviewer was nudged, and has not been told yet".into(),
                );
            }
            Status::NotificationFailed => (
                State::NotificationFailed,
                Action::DeliverNotification,
                "the notification failed, so the reviewer does not know",
            ),
            Status::MissingNotification if !asked => {
                (timed, Action::DeliverNotification, "review has not been requested yet")
            }
            Status::MissingNotification => {
                (timed, Action::DeliverNotification, "review was requested, but nobody has been told")
            }
            Status::HandoffRecorded => {
                (timed, Action::RecordDeliveryProof, "a handoff is recorded, with no proof that anyone was told")
            }
            Status::SentAwaitingAck => {
                (timed, or_nudge(Action::RecordDeliveryProof), "the request was sent, with no proof that it arrived")
            }
            Status::NotificationDelivered => {
                (timed, or_nudge(Action::AwaitReview), "the request was delivered, and has no verdict yet")
            }
            Status::ReviewAcknowledged | Status::ReviewRecorded => {
                (timed, or_nudge(Action::AwaitReview), "the reviewer acknowledged, and has given no verdict yet")
            }
        };
        if asked && self.is_to_its_router() {
            (state, Action::Reroute, "its reviewer routed these changes first, so someone else must be asked".into())
        } else if asked && uncontacted && self.is_to_the_author() {
            (state, Action::Reroute, format!("{domain} is the author's own role, so someone else must be asked"))
        } else if state != State::Pending && self.route.is_some() && self.round.attempts >= ATTEMPTS_BEFORE_REROUTE {
            (state, Action::Reroute, format!("{} attempts brought no verdict", self.round.attempts))
        } else {
            (state, action, reason.into())
        }
    }

    fn is_to_its_router(&self) -> bool {
        let content = self.round.content.as_ref();
        self.route.as_ref().is_some_and(|route| self.task.has_brought(route.reviewer.as_str(), content))
    }

    fn is_to_the_author(&self) -> bool {
        self.is_to_its_router()
            || self.route.as_ref().is_some_and(|route| {
                route.reviewer == self.task.owner && self.view.config.target_for(route.reviewer.as_str()).is_none()
            })
    }

    fn is_untold(&self) -> bool {
        let status = self.round.status();
        matches!(status, ReviewStatus::MissingNotification | ReviewStatus::HandoffRecorded)
            || self.round.waiting_nudge().is_some()
    }

    /// For a request that has no verdict yet.
    fn step_towards_verdict(&self, state: ReviewWaitState, is_heard: bool) -> NextStep {
        let (task, domain) = (self.task.id().clone(), self.need.domain.clone());
        let in_time = state == ReviewWaitState::Pending;
        match is_heard {
            true if in_time || self.round.waiting_nudge().is_some() => NextStep::AwaitTask(task),
            true => NextStep::Nudge { task, domain },
            false if in_time && !self.is_untold() => NextStep::AwaitTask(task),
            false => NextStep::RecordNotification { task, domain, handback: None, state: NotificationState::Sent },
        }
    }

    fn command(&self, state: ReviewWaitState, action: Action, is_heard: bool) -> Option<NextStep> {
        let (id, domain) = (self.task.id(), &self.need.domain);
        Some(match action {
            Action::RunMergeReady if !self.view.is_finished(self.task) => NextStep::MergeReady(id.clone()),
            Action::ResolveMergeBlockers => NextStep::RouteReview(id.clone()),
            Action::AddressReviewChanges => step_after_changes(self.view, self.task),
            Action::DeliverNotification if self.round.clock().is_none() => {
                once_committed(self.task, NextStep::RouteReview(id.clone()))
            }
            Action::MappingRequired | Action::Reroute => {
                NextStep::ChooseReviewer { task: id.clone(), domain: Some(domain.clone()) }
            }
            Action::DeliverNotification | Action::NudgeReviewer | Action::RecordDeliveryProof | Action::AwaitReview => {
                self.step_towards_verdict(state, is_heard)
            }
            _ => return None,
        })
    }

    fn row(self, policy: &Policy) -> ReviewWait {
        let (state, action, reason) = self.decide();
        let (id, round) = (self.task.id(), self.round);
        let by_verdict =
            matches!(action, Action::RunMergeReady | Action::AddressReviewChanges | Action::ResolveMergeBlockers);
        let answer = round.verdict.as_ref().filter(|_| by_verdict);
        let open = !matches!(state, ReviewWaitState::Resolved | ReviewWaitState::Cancelled);
        let is_asked = open && round.clock().is_some();
        let reviewer = self.route.as_ref().filter(|_| is_asked).map(|route| &route.reviewer);
        let hearing = reviewer.and_then(|reviewer| hearing_of(self.view, &self.need.domain, reviewer));
        let next_actor = if by_verdict { self.task.author_party() } else { Party::coordinator() };
        ReviewWait {
            wait_id: WaitId::Review(id.clone(), self.need.domain.clone()),
            task_id: id.clone(),
            domain: self.need.domain.clone(),
            state,
            blocking: policy.blocks() && (open || by_verdict && action != Action::RunMergeReady),
            reason,
            action,
            suggested_command: self.command(state, action, hearing.is_some()),
            hearing,
            is_owed: reviewer.is_some() && self.is_untold(),
            is_to_the_author: self.is_to_the_author(),
            last_notified_at: round.notified.map(|(_, stamp)| stamp.at),
            expected_response_at: self.due,
            resolved_at: answer.map(|review| review.created_at),
            resolved_by: answer.map(|review| review.reviewer.clone()),
            wake_thread_id: reach_of(self.view, &next_actor, Some(self.task)).map(|reach| reach.address.target),
            status: round.status(),
            round: round.number(),
            attempts: round.attempts,
            verdict: round.verdict.as_ref().map(|review| review.verdict),
            policy_status: self.need.status,
            target_provider: self.route.as_ref().map(|route| route.provider.clone()),
            target_id: self.route.map(|route| route.target),
        }
    }
}

/// The task's rows, in order of domain.
pub fn review_waits(view: View<'_>, task: &Task) -> Vec<ReviewWait> {
    if task.status.is(Status::TODO) && task.rounds.values().all(|round| round.asked.is_none()) {
        return Vec::new();
    }
    let policy = policy_of(view, task);
    let was_dropped = |domain| facts_of!(task, DomainsDropped).any(|dropped| dropped.domains.contains(domain));
    let dropped: Vec<_> = (task.rounds.iter())
        .filter(|(domain, round)| {
            !policy.covers(domain) && (round.asked.is_some() || round.clock().is_some() && was_dropped(*domain))
        })
        .map(|(domain, _)| Requirement {
            domain: domain.clone(),
            status: PolicyStatus::Dropped,
            reason: "this review is no longer required".into(),
        })
        .collect();
    let unasked = Round::default();
    let rows = policy.requirements.iter().chain(&dropped).map(|need| {
        let round = task.rounds.get(&need.domain).map_or(&unasked, Box::as_ref);
        let due = round.clock().and_then(|start| view.config.response_due(start.at));
        Case { view, task, need, round, route: route_for(view, task, &need.domain), due }.row(&policy)
    });
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by(|a, b| a.domain.cmp(&b.domain));
    rows
}

pub fn list_review_waits(view: View<'_>, filter: &ReviewWaitFilter) -> Vec<ReviewWait> {
    let shown = |task: &&Task| filter.task.as_ref().map_or(filter.all || !view.is_finished(task), |id| id == task.id());
    view.tasks().filter(shown).flat_map(|task| review_waits(view, task)).filter(|wait| filter.admits(wait)).collect()
}
