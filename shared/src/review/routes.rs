//! Whether anyone can be asked for a domain's review, known before anyone waits for it.

use schemars::JsonSchema;
use serde::Serialize;

use crate::config::Config;
use crate::tasks::Task;
use crate::{Domain, Role, TaskId, View, text};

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

impl Config {
    /// "did you mean ops?", for a role or domain that the config lacks, and that is close to one that it has.
    pub fn doubt(&self, typed: &str) -> Option<String> {
        let roles = self.roles.iter().map(|role| role.name.as_str());
        let domains =
            self.provider_targets.iter().map(|target| &target.domain).chain(self.review_domain_aliases.keys());
        let known: Vec<_> = roles.chain(domains.map(Domain::as_str)).collect();
        let meant = *text::nearest(typed, known).first().filter(|meant| !meant.eq_ignore_ascii_case(typed))?;
        Some(format!("the config has no {typed}; did you mean {meant}?"))
    }
}

impl View<'_> {
    /// `handed` is the reviewer that routing gave the domain to.
    pub fn route(&self, domain: &Domain, handed: Option<&Role>) -> Option<Route> {
        let config = self.config;
        let reviewer = match (handed, config.review_domain_aliases.get(domain)) {
            (Some(reviewer), _) => reviewer.clone(),
            _ if config.target_for(domain.as_str()).is_some() => domain.as_role(),
            (None, Some(role)) => role.clone(),
            _ if config.role(domain.as_str()).is_some() => domain.as_role(),
            _ if config.review_routes.iter().any(|route| route.reviewer.as_str() == domain.as_str()) => {
                domain.as_role()
            }
            _ => return None,
        };
        let (provider, target) = match config.target_for(reviewer.as_str()).map(crate::wakes::Address::from) {
            Some(address) => (address.provider, address.target),
            None => {
                let provider = config.role(reviewer.as_str()).and_then(|role| role.provider.clone());
                (provider.unwrap_or_else(|| "fairway".into()), reviewer.to_string())
            }
        };
        Some(Route { reviewer, provider, target })
    }

    pub fn route_for(&self, task: &Task, domain: &Domain) -> Option<Route> {
        self.route(domain, task.rounds.get(domain).and_then(|round| round.reviewer.as_ref()))
    }

    /// Every unfinished task that needs a review which nobody can be asked for.
    pub fn preflight(&self) -> Preflight {
        let mut unroutable = Vec::new();
        for task in self.open_tasks() {
            let approved = |domain: &Domain| task.rounds.get(domain).is_some_and(|round| round.approval().is_some());
            let policy = self.policy(task);
            let lost =
                policy.required_domains().filter(|domain| !approved(domain) && self.route_for(task, domain).is_none());
            unroutable.extend(lost.map(|domain| Unroutable { task_id: task.id().clone(), domain: domain.clone() }));
        }
        let issue =
            |lost: &Unroutable| format!("{} needs review by {}, and nobody can be asked", lost.task_id, lost.domain);
        Preflight {
            ok: unroutable.is_empty(),
            issues: unroutable.iter().map(issue).collect(),
            unroutable,
            warnings: self.config.advice(),
        }
    }
}
