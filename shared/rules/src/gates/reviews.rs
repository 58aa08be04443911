//! Someone else reviewed this content.

use fairway_model::NextStep;
use fairway_state::{Round, Task, View};

use super::gate::Outcome;
use super::{Gate, GateKind};
use crate::review::{Policy, lapse_of};

/// `step`, for an author who may not have finished.
pub(crate) fn once_committed(task: &Task, step: NextStep) -> NextStep {
    let has_empty_branch = task.shows_no_changes() && task.sighting().is_some_and(|seen| seen.branch.is_some());
    step.after(if has_empty_branch {
        "finish the work, and commit it on its branch"
    } else {
        "finish the work, and commit it"
    })
}

fn judged(task: &Task, round: &Round) -> Option<Outcome> {
    let (review, route) = (round.verdict.as_deref()?, NextStep::RouteReview(task.id().clone()));
    let deed = format!("{} {}{}", review.domain, review.verdict.as_deed(), review.relay());
    Some(match lapse_of(task, round) {
        Some(lapse) => Err((lapse, route)),
        None if review.approves() => Ok(deed),
        None if task.has_review_to_read() => Err((deed, NextStep::ReadComments(task.id().clone()))),
        None => Err((deed, route)),
    })
}

pub(super) fn review_gates(task: &Task, policy: &Policy) -> impl Iterator<Item = Gate> {
    policy.required_domains().map(|domain| {
        let (id, round) = (task.id().clone(), task.rounds.get(domain));
        let is_asked = round.is_some_and(|round| round.clock().is_some() && round.withdrawn.is_none());
        let step = if is_asked {
            NextStep::AwaitTask(id)
        } else if task.shows_no_changes() {
            once_committed(task, NextStep::RouteReview(id))
        } else {
            NextStep::RouteReview(id)
        };
        let what =
            if task.shows_no_changes() && policy.is_default(domain) { " closing it with no changes" } else { "" };
        let outcome = round.and_then(|round| judged(task, round));
        let outcome = outcome.unwrap_or_else(|| Err((format!("{domain} has not approved{what}"), step)));
        Gate::new(GateKind::Review, domain, policy.blocks(), outcome)
    })
}

pub(super) fn any_review_gate(view: View<'_>, task: &Task, policy: &Policy) -> Option<Gate> {
    view.config.gates.require_review_before_done.then(|| {
        let approving = task.rounds.values().filter(|round| round.approval().is_some());
        let outcomes: Vec<_> = approving.filter_map(|round| judged(task, round)).collect();
        let step = match policy.requirements.is_empty() {
            true => NextStep::ChooseReviewer { task: task.id().clone(), domain: None },
            false => NextStep::RouteReview(task.id().clone()),
        };
        let outcome = match outcomes.iter().any(Result::is_ok) || policy.inherits() {
            true => Ok("it has an approval".into()),
            false => outcomes.into_iter().next().unwrap_or(Err(("it has no approval".into(), step))),
        };
        Gate::new(GateKind::Review, "require_review_before_done", true, outcome)
    })
}
