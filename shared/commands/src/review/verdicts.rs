//! Recording verdicts, and what was done to reach reviewers.

use fairway_append::{Record, Writer};
use fairway_host::{ProjectRepo, Purpose};
use fairway_model::git::{Content, Revision};
use fairway_model::review::{CommentNumber, Notification, Review, Verdict};
use fairway_model::{Domain, Error, Event, NextStep, Recorded, Result, TaskId, text};
use fairway_rules::decisions::comments::{Draft, decide_verdict_comments};
use fairway_rules::decisions::merge_order::unmerged_work;
use fairway_rules::decisions::verdict::{NO_REASON, ReviewRequest, decide_verdict, verdict_domain};
use fairway_rules::gates::merge_readiness;
use fairway_rules::review::domain_named;
use fairway_store::Scope;
use schemars::JsonSchema;
use serde::Serialize;

use crate::tasks::{find_conflicts, look_at_git, record_merge_order, record_sighting_if_open};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ReviewOutcome {
    pub task_id: TaskId,
    #[serde(flatten)]
    pub review: Recorded<Review>,
    /// The numbers of the comments that came with it.
    pub comments: Vec<CommentNumber>,
    pub missing_review_domains: Vec<Domain>,
    pub warnings: Vec<String>,
}

pub fn record_review(writer: &mut Writer, id: &TaskId, request: ReviewRequest) -> Result<ReviewOutcome> {
    record_review_with_comments(writer, id, request, Vec::new())
}

/// The verdict and all of its comments are recorded, or nothing is.
pub fn record_review_with_comments(
    writer: &mut Writer,
    id: &TaskId,
    request: ReviewRequest,
    drafts: Vec<Draft>,
) -> Result<ReviewOutcome> {
    text::required(&request.reviewer, "--reviewer")?;
    let snapshot = writer.snapshot(Scope::TaskAlone(id.clone()), None)?;
    let (view, task) = (snapshot.view(), snapshot.view().task(id)?);
    let domain = verdict_domain(view, &writer.caller, task, &request)?;
    let names = |commit: &str, routed: &Content| {
        let resolved = || ProjectRepo::open(&writer.project)?.ok()?.must_resolve(commit).ok();
        routed.commit == commit || resolved().as_ref() == Some(&routed.commit)
    };
    let routed = task.rounds.get(&domain).and_then(|round| round.content.clone());
    let (content, sighting) = match (routed, &request.commit) {
        (Some(routed), commit) if commit.as_ref().is_none_or(|commit| names(commit, &routed)) => (Some(routed), None),
        (_, commit) => {
            let revision = Revision { commit: commit.clone(), ..Revision::default() };
            let purpose = if commit.is_some() { Purpose::Routing } else { Purpose::Judging };
            let seen = look_at_git(writer, id, &revision, purpose)?;
            (seen.content, commit.is_none().then_some(seen.sighting))
        }
    };
    // Recorded with the approval, so that its author is not sent to merge out of turn.
    let may_complete = request.verdict == Verdict::Approve && unmerged_work(task).is_some();
    let conflicts = if may_complete { find_conflicts(writer, id)? } else { None };
    writer.write(|tx| {
        let (request, content, drafts) = (request.clone(), content.clone(), drafts.clone());
        if let Some(sighting) = &sighting {
            record_sighting_if_open(tx, id, sighting)?;
        }
        let task = tx.task(id)?;
        let (review, mut warnings) = decide_verdict(tx.view(), tx.caller, &task, request, content)?;
        let review = tx.note(id, review, Event::Reviewed)?;
        warnings.retain(|warning| drafts.is_empty() || warning != NO_REASON);
        tx.record_all(id, decide_verdict_comments(&task, &review, drafts)?)?;
        record_merge_order(tx, id, conflicts.clone())?;
        let (view, task) = (tx.view(), tx.view().task(id)?);
        let comments = task.comments().filter(|it| it.id > review.id).map(|it| it.number).collect();
        let missing_review_domains = merge_readiness(view, task).missing_review_domains;
        Ok(ReviewOutcome { task_id: id.clone(), review, comments, missing_review_domains, warnings })
    })
}

pub fn record_notification(
    writer: &mut Writer,
    id: &TaskId,
    notification: Notification,
) -> Result<Recorded<Notification>> {
    notification.check()?;
    writer.write(|tx| {
        let notification = notification.clone();
        let task = tx.task(id)?;
        let is_handoff = |seq| {
            task.facts
                .iter()
                .any(|fact| fact.seq == seq && matches!(fact.event, Event::Handoff(_) | Event::Handback(_)))
        };
        if let Some(seq) = notification.handoff_id.filter(|&seq| !is_handoff(seq)) {
            return Err(Error::not_found(format!("{id} has no handoff {seq}"))
                .advise("see {}", [NextStep::ShowTask(id.clone())]));
        }
        let domain = domain_named(tx.view(), &task, notification.domain);
        tx.note(id, Notification { domain, ..notification }, Event::Notified)
    })
}
