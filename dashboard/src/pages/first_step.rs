//! What a project with no tasks is shown above every page.

use askama::Template;
use askama::filters::HtmlSafe;
use fairway_model::{Domain, Role};
use fairway_rules::review::route_of_domain;
use fairway_state::View;

use super::widgets::Command;
use crate::access::Visit;

#[derive(Template)]
#[template(path = "parts/first-step.html")]
pub struct FirstStep {
    add: Command,
}

impl HtmlSafe for FirstStep {}

impl FirstStep {
    pub fn of(visit: &Visit) -> Option<Self> {
        let lens = visit.lens();
        let is_empty = lens.is_local()
            && lens.view.world.tasks.is_empty()
            && visit.archive(|reader| reader.is_empty()) == Ok(true);
        is_empty.then(|| {
            let review = usual_review(lens.view).map(|domain| format!(" --review-domains {domain}"));
            Self { add: Command::new(format!("fairway add \"My first task\"{}", review.unwrap_or_default())) }
        })
    }
}

/// One that somebody can be asked for.
fn usual_review(view: View<'_>) -> Option<Domain> {
    let config = view.config;
    let named = config.gates.default_review_domains.iter().chain(config.provider_targets.iter().map(|it| &it.domain));
    let mut domains = named.cloned().chain(config.roles.iter().rev().map(|role| role.name.as_domain()));
    domains.find(|domain| domain.as_role() != Role::coordinator() && route_of_domain(view, domain, None).is_some())
}
