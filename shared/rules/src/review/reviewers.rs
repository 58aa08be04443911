//! Who may give a verdict, and which domain it counts for.

use fairway_model::{Domain, Error, Result, text};
use fairway_state::{Task, View};

use super::{policy_of, route_for};

pub fn refuse_self_review(task: &Task, reviewer: &str) -> Result<()> {
    if !task.is_author(reviewer) {
        return Ok(());
    }
    Err(Error::refused(format!("{reviewer} is an author of {}, and cannot review it", task.id()))
        .hint("ask a role that has not worked on it"))
}

/// As the task, or else the config, spells it. In other letter case a verdict would count for another domain.
pub fn domain_named(view: View<'_>, task: &Task, typed: Domain) -> Domain {
    let policy = policy_of(view, task);
    let mut domains = policy.requirements.iter().map(|need| &need.domain);
    match domains.find(|domain| domain.as_str().eq_ignore_ascii_case(typed.as_str())) {
        _ if policy.covers(&typed) => typed,
        Some(domain) => domain.clone(),
        None => view.config.spelled(typed),
    }
}

/// The domain named like the reviewer, unless the task only asks this reviewer for one other.
pub fn domain_of_reviewer(view: View<'_>, task: &Task, reviewer: &str) -> Result<Domain> {
    let policy = policy_of(view, task);
    let named = policy.requirements.iter().find(|need| need.domain.as_str().eq_ignore_ascii_case(reviewer));
    let asks = |domain: &&Domain| {
        route_for(view, task, domain).is_some_and(|route| route.reviewer.as_str().eq_ignore_ascii_case(reviewer))
    };
    match (named, policy.required_domains().filter(asks).collect::<Vec<_>>().as_slice()) {
        (Some(need), _) => Ok(need.domain.clone()),
        (None, []) => reviewer.parse().map_err(|error: Error| error.hint("name the domain with --domain")),
        (None, [only]) => Ok((*only).clone()),
        (None, several) => Err(Error::usage(format!("{reviewer} reviews {} for {}", task.id(), text::listed(several)))
            .hint("say which with --domain")),
    }
}
