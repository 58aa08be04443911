//! Giving a verdict.

use fairway_model::git::Content;
use fairway_model::review::{Review, Verdict};
use fairway_model::{Caller, Domain, Error, NextStep, Result, text};
use fairway_state::{Task, View};

use super::routing::refuse_doubt;
use crate::review::{domain_named, domain_of_reviewer, policy_of, route_for};

/// It does not hold for a verdict that comes with comments.
pub const NO_REASON: &str =
    "this verdict gives no reason, so the author cannot tell what to change; record it again with one";

#[derive(Debug, Clone)]
pub struct ReviewRequest {
    pub reviewer: String,
    pub verdict: Verdict,
    pub domain: Option<Domain>,
    pub reason: Option<String>,
    pub commit: Option<String>,
}

/// Refuses an author, under whatever name, and gives the domain that the verdict counts for.
pub fn verdict_domain(view: View<'_>, caller: &Caller, task: &Task, request: &ReviewRequest) -> Result<Domain> {
    let (id, reviewer) = (task.id(), request.reviewer.trim());
    let session = caller.session.as_ref().filter(|session| task.is_authors_session(session));
    let names = [Some(reviewer), caller.role.as_ref().map(|role| role.as_str())].into_iter().flatten();
    let author = names.into_iter().find(|name| task.is_author(name)).map(String::from);
    if let Some(author) = author.or(session.map(|session| format!("session {session}"))) {
        let steps = [NextStep::RouteReview(id.clone()), NextStep::AwaitTask(id.clone())];
        return Err(Error::refused(format!("{author} is an author of {id}, and cannot review it"))
            .advise("ask with {}, then wait with {}", steps));
    }
    let domain = request.domain.clone().map_or_else(|| domain_of_reviewer(view, task, reviewer), Ok)?;
    Ok(domain_named(view, task, domain))
}

/// The review to record, and warnings. `content` is that of the commit that was named, else what was routed or is there.
pub fn decide_verdict(
    view: View<'_>,
    caller: &Caller,
    task: &Task,
    request: ReviewRequest,
    content: Option<Content>,
) -> Result<(Review, Vec<String>)> {
    let (id, domain) = (task.id(), verdict_domain(view, caller, task, &request)?);
    let (reviewer, verdict, reason) =
        (request.reviewer.trim().to_owned(), request.verdict, text::given(request.reason));
    let router = caller.names().chain([reviewer.as_str()]).find(|name| task.has_brought(name, content.as_ref()));
    if let Some(router) = router.filter(|_| verdict == Verdict::Approve) {
        let step = NextStep::ChooseReviewer { task: id.clone(), domain: Some(domain) };
        return Err(Error::refused(format!("{router} routed these changes to {id} first, and cannot approve them"))
            .advise("hand the review to a role that has not worked on it, with {}", [step]));
    }
    let round = task.rounds.get(&domain).cloned().unwrap_or_default();
    let routed = round.content.as_ref().map_or("", |content| &content.commit);
    let answers = round.is_answered_by(content.as_ref());
    let unanswered = round.must_name_commit && round.approval().is_none();
    if verdict == Verdict::Approve && request.commit.is_none() && (unanswered || !answers) {
        let error =
            Error::refused(format!("{id} changed while its review by {domain} was open, and is now at {routed}"));
        return Err(error.hint("read that commit, then say which you approve with --commit"));
    }
    if verdict == Verdict::Approve && round.content.is_none() && !view.is_finished(task) {
        refuse_doubt(task)?;
    }
    let mut warnings = Vec::new();
    if !answers {
        warnings.push(format!("this verdict settles nothing: {routed} is the commit that was routed"));
    }
    if !policy_of(view, task).covers(&domain) {
        warnings.push(format!("{id} does not require a review by {domain}"));
    }
    if verdict != Verdict::Approve && reason.is_none() {
        warnings.push(NO_REASON.into());
    }
    if verdict != Verdict::Approve && view.is_finished(task) {
        warnings.push(format!(
            "{id} is {}, so nobody is told; to have it changed, move it to in_progress with --reopen",
            task.status
        ));
    }
    let asked = route_for(view, task, &domain).map(|route| route.reviewer);
    let own_names = [reviewer.as_str(), domain.as_str(), asked.as_ref().map_or("", |role| role.as_str())];
    let relayed_by =
        caller.role.clone().filter(|role| !own_names.iter().any(|name| name.eq_ignore_ascii_case(role.as_str())));
    Ok((Review { domain, reviewer, verdict, reason, content, relayed_by, source: None }, warnings))
}
