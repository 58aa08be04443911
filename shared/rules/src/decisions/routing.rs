//! Asking for a task's reviews.

use fairway_model::git::Content;
use fairway_model::review::{Ask, Routing};
use fairway_model::tasks::Transition;
use fairway_model::{Caller, Domain, Error, Event, NextStep, Result, Status, facts_of, text};
use fairway_state::{Task, View};

use super::Decision;
use super::holding::{check_transition, finished, refuse_lost_claim};
use crate::gates::{Obstacle, doubt_about, goes_through_the_forge, obstacle_of};
use crate::review::{
    RouteRequest, asks_for, has_only_defaults, nobody_can_be_asked, policy_of, route_for, unroutable_among,
};

/// `content` is what the reviewers are to approve.
pub fn decide_routing(
    view: View<'_>,
    caller: &Caller,
    task: &Task,
    request: &RouteRequest,
    content: Option<Content>,
) -> Result<Decision> {
    let id = task.id();
    if view.is_finished(task) {
        return Err(finished(task, Status::known(Status::IN_PROGRESS)));
    }
    refuse_lost_claim(caller, task)?;
    refuse_doubt(task)?;
    let asks = asks_for(view, task, request)?;
    let needs_none = asks.is_empty() && policy_of(view, task).requirements.is_empty();
    let names_nobody = request.reviewer.is_none() && request.domain.is_none() && request.paths.is_empty();
    let forgot_to_commit = names_nobody && !task.uncommitted_paths().is_empty() && has_only_defaults(view, task);
    if task.shows_no_changes() && (needs_none || forgot_to_commit) {
        let hint = match task.uncommitted_paths() {
            [] => "commit the work on its branch, and route again; if it needs no change, pass --reviewer ROLE",
            _ => "commit or remove the files that are not committed, and route again",
        };
        return Err(Error::refused(format!("{id} has no committed changes to review")).hint(hint));
    }
    if needs_none {
        let error = Error::refused(format!("{id} names no review domain, and no review route matches its changes"));
        return Err(error.hint("pass --reviewer ROLE"));
    }
    if let lost @ [_, ..] = unroutable_among(view, task, &asks).as_slice() {
        return Err(nobody_can_be_asked(id, lost));
    }
    let is_the_callers = |ask: &Ask| {
        let reviewer = ask.reviewer.clone().or_else(|| Some(route_for(view, task, &ask.domain)?.reviewer));
        reviewer.is_some() && reviewer == caller.role
    };
    // It could not approve them afterwards, and there may be no other reviewer.
    if caller.is_an_agent()
        && !task.is_authored_by(caller)
        && asks.iter().any(is_the_callers)
        && content.as_ref().is_some_and(|content| task.has_yet_to_show(content))
    {
        let error = Error::refused(format!("you review {id}, so leave it to its author to route new changes"));
        return Err(error.advise("see whose turn it is with {}", [NextStep::Why(id.clone())]));
    }
    let mut decision = routed(view, task, asks, request, content);
    if task.status.is(Status::IN_PROGRESS) && view.config.states.has(Status::REVIEW) {
        let review = Status::known(Status::REVIEW);
        check_transition(view, task, &review)?;
        decision.events.insert(0, Event::StatusChanged(Transition::plain(task.status.clone(), review).into()));
    }
    Ok(decision)
}

/// As `set-status review` routes: what cannot be asked is a warning.
pub fn decide_lenient_routing(
    view: View<'_>,
    task: &Task,
    request: &RouteRequest,
    content: Option<Content>,
) -> Result<Decision> {
    refuse_doubt(task)?;
    let asks = asks_for(view, task, request)?;
    let lost = unroutable_among(view, task, &asks);
    let warning = (!lost.is_empty()).then(|| nobody_can_be_asked(task.id(), &lost).to_string());
    let mut decision = routed(view, task, asks, request, content);
    decision.warnings.splice(..0, warning);
    Ok(decision)
}

pub(super) fn refuse_doubt(task: &Task) -> Result<()> {
    doubt_about(task).map_or(Ok(()), |(why, step)| Err(Error::refused(why).advise("run {}", [step])))
}

fn routed(view: View<'_>, task: &Task, asks: Vec<Ask>, request: &RouteRequest, content: Option<Content>) -> Decision {
    let (id, seen, policy) = (task.id(), task.sighting().map(|seen| seen.fact), policy_of(view, task));
    let mut warnings = seen.map(|seen| seen.caveats()).unwrap_or_default();
    if task.shows_no_changes() && request.revision.branch.is_none() {
        warnings.push(format!("{id} has no committed changes; if it needs any, commit them on its branch and route again; if they are elsewhere, route again with --branch"));
    }
    match goes_through_the_forge(view, task).then(|| obstacle_of(task)).flatten() {
        Some(Obstacle::Missing) => {
            warnings.push("push its branch and open a pull request, unless you just have".into())
        }
        Some(Obstacle::Unpushed) => warnings.push("push its branch, unless you just have".into()),
        _ => {}
    }
    for (domain, round) in asks.iter().filter_map(|ask| Some((&ask.domain, task.rounds.get(&ask.domain)?))) {
        let refused = round.verdict.as_deref().filter(|review| !review.approves());
        if let Some(review) =
            refused.filter(|it| it.content.as_ref().zip(content.as_ref()).is_some_and(|(a, b)| a.same_as(b)))
        {
            warnings.push(format!("{id} has not changed since {domain} {}", review.verdict.as_deed()));
        }
    }
    if let unanswered @ [_, ..] = task.unanswered_comments().as_slice() {
        warnings.push(format!("these comments on {id} have no reply: {}", text::abridged(unanswered, 10)));
    }
    // A default lapses once the task has another review, so one that is asked along with that is added too.
    let adds = asks.iter().any(|ask| !policy.covers(&ask.domain));
    let is_added = |domain: &Domain| !policy.covers(domain) || adds && policy.is_default(domain);
    let added: Vec<_> = asks.iter().map(|ask| ask.domain.clone()).filter(is_added).collect();
    let (branch, reason) = (seen.and_then(|seen| seen.branch.clone()), text::given(request.reason.clone()));
    let changes =
        |ask: &Ask| task.rounds.get(&ask.domain).is_none_or(|round| round.would_change(ask, content.as_ref()));
    let is_new = asks.iter().any(changes)
        || !added.is_empty()
        || content.as_ref() != task.routed_content()
        || branch.is_some() && branch != task.branch
        || reason.is_some() && facts_of!(task, Routed).next_back().is_none_or(|last| last.reason != reason);
    let routing = is_new.then(|| Event::Routed(Routing { asks, added, content, branch, reason }.into()));
    Decision { events: routing.into_iter().collect(), warnings }
}
