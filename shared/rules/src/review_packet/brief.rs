//! Whose review a packet is for, of which content, and what they saw last.

use fairway_model::git::Content;
use fairway_model::review::Review;
use fairway_model::{Caller, Domain, Error, Recorded, Result, facts_of, text};
use fairway_state::{Task, View};

use crate::review::{domain_named, policy_of, route_for};
use crate::waits::review_waits;

pub struct Brief<'t> {
    /// With none, the task needs no review.
    pub domain: Option<Domain>,
    /// What was routed, and otherwise what git shows.
    pub content: Option<&'t Content>,
    /// The domain's last verdict on anything but the current request.
    pub earlier: Option<Recorded<&'t Review>>,
}

pub fn brief_for<'t>(view: View<'_>, caller: &Caller, task: &'t Task, domain: Option<Domain>) -> Result<Brief<'t>> {
    let policy = policy_of(view, task);
    let domain = match domain.map(|domain| domain_named(view, task, domain)) {
        Some(domain) if !policy.covers(&domain) && !task.rounds.contains_key(&domain) => {
            let needed = text::given(Some(text::listed(policy.required_domains())));
            let hint = needed.map_or("leave out --domain".into(), |needed| format!("its reviews are by {needed}"));
            return Err(Error::not_found(format!("{} has no review by {domain}", task.id())).hint(hint));
        }
        Some(domain) => Some(domain),
        None => likeliest_domain(view, caller, task),
    };
    let round = domain.as_ref().and_then(|domain| task.rounds.get(domain));
    let seen = || task.sighting()?.fact.content.as_ref();
    let content = round.and_then(|round| round.content.as_ref()).or_else(|| task.routed_content()).or_else(seen);
    let asked = round.and_then(|round| round.clock().and(round.asked.or(round.handoff)));
    let is_earlier = |review: &Recorded<&Review>| {
        Some(&review.domain) == domain.as_ref() && asked.is_none_or(|asked| review.id < asked.seq)
    };
    let earlier = facts_of!(task, Reviewed).rfind(is_earlier);
    Ok(Brief { domain, content, earlier })
}

/// The caller's own, and of those an open one.
fn likeliest_domain(view: View<'_>, caller: &Caller, task: &Task) -> Option<Domain> {
    let is_callers = |domain: &Domain| {
        let asked = route_for(view, task, domain).map_or_else(|| domain.as_role(), |route| route.reviewer);
        caller.role.as_ref().is_some_and(|role| *role == asked || role.as_domain() == *domain)
    };
    let waits = review_waits(view, task).into_iter();
    waits.min_by_key(|wait| (!is_callers(&wait.domain), !wait.is_open())).map(|wait| wait.domain)
}
