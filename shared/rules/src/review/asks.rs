//! Whom a routing asks.

use std::collections::BTreeMap;

use fairway_model::git::Revision;
use fairway_model::review::Ask;
use fairway_model::{Domain, Error, NextStep, Result, Role, TaskId, text};
use fairway_state::{Task, View};

use super::policy::has_only_defaults;
use super::{domain_named, policy_of, refuse_self_review, route_for, route_of_domain};

#[derive(Debug, Clone, Default)]
pub struct RouteRequest {
    pub reviewer: Option<Role>,
    pub domain: Option<Domain>,
    pub paths: Vec<String>,
    pub revision: Revision,
    pub reason: Option<String>,
}

fn reviewer_for_paths(view: View<'_>, task: &Task, paths: &[String]) -> Option<Domain> {
    let (routes, folder) = (&view.config.review_routes, task.folder());
    let route_of = |path: &String| routes.iter().find(|route| route.pattern.matches_in(folder, path));
    paths.iter().find_map(route_of).map(|route| route.reviewer.as_domain())
}

pub fn asks_for(view: View<'_>, task: &Task, request: &RouteRequest) -> Result<Vec<Ask>> {
    let mut asks = BTreeMap::new();
    let domain = request.domain.clone().map(|domain| domain_named(view, task, domain));
    let reviewer = request.reviewer.clone().map(|reviewer| view.config.spelled(reviewer));
    if let Some(reviewer) = &reviewer {
        refuse_self_review(task, reviewer.as_str())?;
    }
    match (&domain, &reviewer) {
        (Some(domain), Some(reviewer)) => {
            if route_of_domain(view, &reviewer.as_domain(), None).is_none() {
                view.config.check_role(reviewer)?;
            }
            asks.insert(domain.clone(), Some(reviewer.clone()));
        }
        (Some(domain), None) => drop(asks.entry(domain.clone()).or_default()),
        (None, Some(reviewer)) => drop(asks.entry(reviewer.as_domain()).or_default()),
        (None, None) => {}
    }
    // A request with no changes had no paths to go by.
    let is_first = task.rounds.values().all(|round| round.content.as_ref().is_some_and(|it| it.patch_id.is_none()));
    let by_path = match request.paths.as_slice() {
        [] if asks.is_empty() && is_first && has_only_defaults(view, task)
            || asks.is_empty() && policy_of(view, task).requirements.is_empty() =>
        {
            reviewer_for_paths(view, task, task.changed_paths())
        }
        [] => None,
        paths => Some(reviewer_for_paths(view, task, paths).ok_or_else(|| {
            Error::refused(format!("no [[review_routes]] entry matches {}", text::abridged(paths, 5)))
                .hint("add a route, or name the reviewer with --reviewer")
        })?),
    };
    if let Some(domain) = by_path {
        asks.entry(domain).or_default();
    }
    // Naming another reviewer takes the place of the default, unless that has been asked already.
    let policy = policy_of(view, task);
    let replaces =
        has_only_defaults(view, task) && task.routed_content().is_none() && asks.keys().any(|it| !policy.covers(it));
    for domain in policy.required_domains().filter(|_| !replaces) {
        asks.entry(domain.clone()).or_default();
    }
    Ok(asks.into_iter().map(|(domain, reviewer)| Ask { domain, reviewer }).collect())
}

pub fn unroutable_among<'a>(view: View<'_>, task: &Task, asks: &'a [Ask]) -> Vec<&'a Domain> {
    let lost = asks.iter().filter(|ask| ask.reviewer.is_none() && route_for(view, task, &ask.domain).is_none());
    lost.map(|ask| &ask.domain).collect()
}

pub fn nobody_can_be_asked(id: &TaskId, domains: &[&Domain]) -> Error {
    let hint = "add a role or a [[provider_targets]] entry for each in the config, or use {}";
    Error::refused(format!("{id} needs review by {}, and nobody can be asked", text::listed(domains)))
        .advise(hint, [NextStep::ChooseReviewer { task: id.clone(), domain: Some(domains[0].clone()) }])
}
