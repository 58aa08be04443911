//! Whether anyone can be asked for a domain's review, known before anyone waits for it.

use fairway_model::{Domain, Role, TaskId};
use fairway_state::{Task, View};
use schemars::JsonSchema;
use serde::Serialize;

use super::policy_of;
use crate::reach::Address;

#[derive(Debug, Clone, PartialEq)]
pub struct Route {
    /// Who is asked.
    pub reviewer: Role,
    pub provider: String,
    pub target: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Unroutable {
    pub task_id: TaskId,
    pub domain: Domain,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Preflight {
    pub ok: bool,
    pub unroutable: Vec<Unroutable>,
    pub issues: Vec<String>,
    pub warnings: Vec<String>,
}

/// `handed` is the reviewer that routing gave the domain to.
pub fn route_of_domain(view: View<'_>, domain: &Domain, handed: Option<&Role>) -> Option<Route> {
    let config = view.config;
    let reviewer = match (handed, config.review_domain_aliases.get(domain)) {
        (Some(reviewer), _) => reviewer.clone(),
        _ if config.target_for(domain.as_str()).is_some() => domain.as_role(),
        (None, Some(role)) => role.clone(),
        _ if config.role(domain.as_str()).is_some() => domain.as_role(),
        _ if config.review_routes.iter().any(|route| route.reviewer.as_str() == domain.as_str()) => domain.as_role(),
        _ if config.forge.as_ref().is_some_and(|forge| forge.reviews_for(domain)) => domain.as_role(),
        _ => return None,
    };
    let (provider, target) = match config.target_for(reviewer.as_str()).map(Address::from) {
        Some(address) => (address.provider, address.target),
        None => {
            let provider = config.role(reviewer.as_str()).and_then(|role| role.provider.clone());
            (provider.unwrap_or_else(|| "fairway".into()), reviewer.to_string())
        }
    };
    Some(Route { reviewer, provider, target })
}

pub fn route_for(view: View<'_>, task: &Task, domain: &Domain) -> Option<Route> {
    route_of_domain(view, domain, task.rounds.get(domain).and_then(|round| round.reviewer.as_ref()))
}

/// Every unfinished task that needs a review which nobody can be asked for.
pub fn preflight(view: View<'_>) -> Preflight {
    let mut unroutable = Vec::new();
    for task in view.open_tasks() {
        let approved = |domain: &Domain| task.rounds.get(domain).is_some_and(|round| round.approval().is_some());
        let policy = policy_of(view, task);
        let lost =
            policy.required_domains().filter(|domain| !approved(domain) && route_for(view, task, domain).is_none());
        unroutable.extend(lost.map(|domain| Unroutable { task_id: task.id().clone(), domain: domain.clone() }));
    }
    let issue =
        |lost: &Unroutable| format!("{} needs review by {}, and nobody can be asked", lost.task_id, lost.domain);
    Preflight {
        ok: unroutable.is_empty(),
        issues: unroutable.iter().map(issue).collect(),
        unroutable,
        warnings: view.config.advice(),
    }
}
