//! Recording verdicts, and what was done to reach reviewers.

use fairway_append::{Record, Writer};
use fairway_host::{content_of, look};
use fairway_model::git::Revision;
use fairway_model::review::{Notification, Review, Verdict};
use fairway_model::{Domain, Error, Event, Recorded, Result, TaskId, text};
use fairway_rules::gates::merge_readiness;
use fairway_rules::review::{domain_named, domain_of_reviewer, policy_of, refuse_self_review};
use fairway_store::Scope;
use schemars::JsonSchema;
use serde::Serialize;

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

pub fn record_review(writer: &mut Writer, id: &TaskId, request: ReviewRequest) -> Result<ReviewOutcome> {
    text::required(&request.reviewer, "--reviewer")?;
    let reviewer = request.reviewer.trim().to_owned();
    let snapshot = writer.snapshot(Scope::TaskAlone(id.clone()), None)?;
    let (view, task) = (snapshot.view(), snapshot.view().task(id)?);
    refuse_self_review(task, &reviewer)?;
    let domain = request.domain.map_or_else(|| domain_of_reviewer(view, task, &reviewer), Ok)?;
    let domain = domain_named(view, task, domain);
    let routed = task.rounds.get(&domain).and_then(|round| round.content.clone());
    let content = match (&request.commit, routed) {
        (Some(commit), _) => Some(content_of(&writer.project, task, commit)?),
        (None, Some(routed)) => Some(routed),
        (None, None) => look(&writer.project, task, &Revision::default(), false)?.content,
    };
    writer.write(|tx| {
        let task = tx.task(id)?;
        refuse_self_review(&task, &reviewer)?;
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
        if !policy_of(tx.view(), &task).covers(&domain) {
            warnings.push(format!("{id} does not require a review by {domain}"));
        }
        if request.verdict != Verdict::Approve && tx.view().is_finished(&task) {
            let reopen = format!("fairway set-status {id} in_progress --reopen");
            warnings.push(format!("{id} is {}, so nobody is told; to have it changed, run `{reopen}`", task.status));
        }
        let review =
            Review { domain, reviewer, verdict: request.verdict, reason: text::given(request.reason), content };
        let review = tx.note(id, review, Event::Reviewed)?;
        let view = tx.view();
        let missing_review_domains = merge_readiness(view, view.task(id)?).missing_review_domains;
        Ok(ReviewOutcome { task_id: id.clone(), review, missing_review_domains, warnings })
    })
}

pub fn record_notification(
    writer: &mut Writer,
    id: &TaskId,
    notification: Notification,
) -> Result<Recorded<Notification>> {
    notification.check()?;
    writer.write(|tx| {
        let task = tx.task(id)?;
        let is_handoff = |seq| {
            task.facts
                .iter()
                .any(|fact| fact.seq == seq && matches!(fact.event, Event::Handoff(_) | Event::Handback(_)))
        };
        if let Some(seq) = notification.handoff_id.filter(|&seq| !is_handoff(seq)) {
            return Err(
                Error::not_found(format!("{id} has no handoff {seq}")).hint(format!("see `fairway task-detail {id}`"))
            );
        }
        let domain = domain_named(tx.view(), &task, notification.domain);
        tx.note(id, Notification { domain, ..notification }, Event::Notified)
    })
}
