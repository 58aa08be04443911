//! Recording verdicts, and what was done to reach reviewers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ReviewStatus;
use crate::git::{Content, Revision};
use crate::tasks::Task;
use crate::{Caller, Domain, Error, Event, Recorded, Result, Scope, Seq, TaskId, View, Writer, text};

vocabulary! {
    pub enum Verdict("verdict") {
        Approve = "approve" | "approved",
        Changes = "changes" | "changes_requested",
        Reject = "reject" | "rejected",
    }
}

impl Verdict {
    /// What its reviewer did, to follow their name in a sentence.
    pub(crate) fn as_deed(self) -> &'static str {
        match self {
            Self::Approve => "approved",
            Self::Changes => "asked for changes",
            Self::Reject => "rejected the work",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Review {
    pub domain: Domain,
    pub reviewer: String,
    pub verdict: Verdict,
    pub reason: Option<String>,
    pub content: Option<Content>,
}

impl Review {
    pub fn approves(&self) -> bool {
        self.verdict == Verdict::Approve
    }
}

vocabulary! {
    pub enum NotificationState("notification state") {
        Intent = "intent",
        HandoffRecorded = "handoff_recorded",
        Sent = "sent",
        NotificationDelivered = "notification_delivered" | "delivered",
        ThreadSteered = "thread_steered",
        Acknowledged = "acknowledged",
        ReviewAcknowledged = "review_acknowledged",
        /// A claim that a review exists. Only a verdict settles a wait.
        ReviewRecorded = "review_recorded",
        Failed = "failed",
        NotificationFailed = "notification_failed",
    }
}

impl NotificationState {
    /// What it says about the request. An intent says nothing.
    pub fn review_status(self) -> Option<ReviewStatus> {
        match self {
            Self::Intent => None,
            Self::HandoffRecorded => Some(ReviewStatus::HandoffRecorded),
            Self::Sent => Some(ReviewStatus::SentAwaitingAck),
            Self::NotificationDelivered | Self::ThreadSteered => Some(ReviewStatus::NotificationDelivered),
            Self::Acknowledged | Self::ReviewAcknowledged | Self::ReviewRecorded => {
                Some(ReviewStatus::ReviewAcknowledged)
            }
            Self::Failed | Self::NotificationFailed => Some(ReviewStatus::NotificationFailed),
        }
    }

    pub fn is_failure(self) -> bool {
        self.review_status() == Some(ReviewStatus::NotificationFailed)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Notification {
    pub domain: Domain,
    pub state: NotificationState,
    /// The handoff or completion handback that it is about.
    pub handoff_id: Option<Seq>,
    pub provider: Option<String>,
    pub target: Option<String>,
    pub reason: Option<String>,
    /// Recorded by Fairway as it delivered, so it is no sign that anyone acted.
    pub automatic: bool,
}

impl Notification {
    pub fn new(domain: Domain, state: NotificationState) -> Self {
        Self { domain, state, handoff_id: None, provider: None, target: None, reason: None, automatic: false }
    }

    pub(crate) fn check(&self) -> Result<()> {
        match self.state.is_failure() && text::given(self.reason.clone()).is_none() {
            true => Err(Error::refused("a failed notification needs a reason").hint("pass --reason")),
            false => Ok(()),
        }
    }
}

#[derive(Debug, Clone)]
pub struct ReviewRequest {
    pub reviewer: String,
    pub verdict: Verdict,
    pub domain: Option<Domain>,
    pub reason: Option<String>,
    pub commit: Option<String>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ReviewOutcome {
    pub task_id: TaskId,
    #[serde(flatten)]
    pub review: Recorded<Review>,
    pub missing_review_domains: Vec<Domain>,
    pub warnings: Vec<String>,
}

impl Caller {
    /// The reviewer that was named, else the caller's role.
    pub fn reviewer(&self, named: Option<String>) -> Result<String> {
        let reviewer = named.or_else(|| self.role.as_ref().map(ToString::to_string));
        reviewer.ok_or_else(|| Error::usage("a review needs a reviewer").hint("pass --reviewer, or --as"))
    }
}

impl Task {
    pub(crate) fn refuse_self_review(&self, reviewer: &str) -> Result<()> {
        if !self.is_author(reviewer) {
            return Ok(());
        }
        Err(Error::refused(format!("{reviewer} is the author of {}, and cannot review it", self.id()))
            .hint("name another reviewer; with --domain, anyone else can review for the author's own role"))
    }
}

impl View<'_> {
    /// As the task, or else the config, spells it. In other letter case a verdict would count for another domain.
    pub(crate) fn domain_named(&self, task: &Task, typed: Domain) -> Domain {
        let policy = self.policy(task);
        let mut domains = policy.requirements.iter().map(|need| &need.domain);
        match domains.find(|domain| domain.as_str().eq_ignore_ascii_case(typed.as_str())) {
            _ if policy.covers(&typed) => typed,
            Some(domain) => domain.clone(),
            None => self.config.spelled(typed),
        }
    }

    /// The domain named like the reviewer, unless the task only asks this reviewer for one other.
    fn domain_of_reviewer(&self, task: &Task, reviewer: &str) -> Result<Domain> {
        let policy = self.policy(task);
        let named = policy.requirements.iter().find(|need| need.domain.as_str().eq_ignore_ascii_case(reviewer));
        let asks = |domain: &&Domain| {
            self.route_for(task, domain).is_some_and(|route| route.reviewer.as_str().eq_ignore_ascii_case(reviewer))
        };
        match (named, policy.required_domains().filter(asks).collect::<Vec<_>>().as_slice()) {
            (Some(need), _) => Ok(need.domain.clone()),
            (None, []) => reviewer.parse().map_err(|error: Error| error.hint("name the domain with --domain")),
            (None, [only]) => Ok((*only).clone()),
            (None, several) => {
                Err(Error::usage(format!("{reviewer} reviews {} for {}", task.id(), text::listed(several)))
                    .hint("say which with --domain"))
            }
        }
    }
}

impl Writer {
    pub fn record_review(&mut self, id: &TaskId, request: ReviewRequest) -> Result<ReviewOutcome> {
        text::required(&request.reviewer, "--reviewer")?;
        let reviewer = request.reviewer.trim().to_owned();
        let snapshot = self.snapshot(Scope::TaskAlone(id.clone()), None)?;
        let (view, task) = (snapshot.view(), snapshot.view().task(id)?);
        task.refuse_self_review(&reviewer)?;
        let domain = request.domain.map_or_else(|| view.domain_of_reviewer(task, &reviewer), Ok)?;
        let domain = view.domain_named(task, domain);
        let routed = task.rounds.get(&domain).and_then(|round| round.content.clone());
        let content = match (&request.commit, routed) {
            (Some(commit), _) => Some(crate::git::content_of(&self.project, task, commit)?),
            (None, Some(routed)) => Some(routed),
            (None, None) => crate::git::look(&self.project, task, &Revision::default(), false)?.content,
        };
        self.write(|tx| {
            let task = tx.task(id)?;
            task.refuse_self_review(&reviewer)?;
            let round = task.rounds.get(&domain).cloned().unwrap_or_default();
            let routed = round.content.as_ref().map_or("", |content| &content.commit);
            let answers = round.is_answered_by(content.as_ref());
            let unanswered = round.must_name_commit && round.approval().is_none();
            if request.verdict == Verdict::Approve && request.commit.is_none() && (unanswered || !answers) {
                return Err(Error::refused(format!(
                    "{id} changed while its review by {domain} was open, and is now at {routed}"
                ))
                .hint("say which commit you approve with --commit"));
            }
            let mut warnings = Vec::new();
            if !answers {
                warnings.push(format!("this verdict settles nothing: {routed} is the commit that was routed"));
            }
            if !tx.view().policy(&task).covers(&domain) {
                warnings.push(format!("{id} does not require a review by {domain}"));
            }
            if request.verdict != Verdict::Approve && tx.view().is_finished(&task) {
                let reopen = format!("fairway set-status {id} in_progress --reopen");
                warnings
                    .push(format!("{id} is {}, so nobody is told; to have it changed, run `{reopen}`", task.status));
            }
            let review =
                Review { domain, reviewer, verdict: request.verdict, reason: text::given(request.reason), content };
            let review = tx.note(id, review, Event::Reviewed)?;
            let view = tx.view();
            let missing_review_domains = view.merge_readiness(view.task(id)?).missing_review_domains;
            Ok(ReviewOutcome { task_id: id.clone(), review, missing_review_domains, warnings })
        })
    }

    pub fn record_notification(&mut self, id: &TaskId, notification: Notification) -> Result<Recorded<Notification>> {
        notification.check()?;
        self.write(|tx| {
            let task = tx.task(id)?;
            let is_handoff = |seq| {
                task.facts
                    .iter()
                    .any(|fact| fact.seq == seq && matches!(fact.event, Event::Handoff(_) | Event::Handback(_)))
            };
            if let Some(seq) = notification.handoff_id.filter(|&seq| !is_handoff(seq)) {
                return Err(Error::not_found(format!("{id} has no handoff {seq}"))
                    .hint(format!("see `fairway task-detail {id}`")));
            }
            let domain = tx.view().domain_named(&task, notification.domain);
            tx.note(id, Notification { domain, ..notification }, Event::Notified)
        })
    }
}
