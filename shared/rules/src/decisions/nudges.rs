//! Asking a reviewer again.

use fairway_model::review::{Notification, NotificationState};
use fairway_model::{Domain, Error, Event, NextStep, Result, text};
use fairway_state::{Task, View};

use crate::review::domain_named;
use crate::waits::{Action, ReviewWait, review_waits};

pub struct Nudges {
    /// None for a reviewer whose last nudge is still on its way.
    pub events: Vec<Event>,
    pub nudged: Vec<Domain>,
    /// The reviewers that have no route.
    pub warnings: Vec<String>,
}

/// Asks again in `domain`, or in each domain that owes a verdict. It is refused unless someone can hear.
pub fn nudges_for(view: View<'_>, task: &Task, domain: Option<Domain>) -> Result<Nudges> {
    let (id, domain) = (task.id(), domain.map(|domain| domain_named(view, task, domain)));
    let mut rows = review_waits(view, task);
    if let Some(domain) = domain.as_ref().filter(|&domain| rows.iter().all(|row| row.domain != *domain)) {
        let hint = text::suggestion(domain.as_str(), rows.iter().map(|row| &row.domain), "leave the domain out");
        return Err(Error::not_found(format!("{id} awaits no review by {domain}")).hint(hint));
    }
    let was_asked = |row: &ReviewWait| task.rounds.get(&row.domain).is_some_and(|round| round.clock().is_some());
    rows.retain(|row| row.is_open() && was_asked(row) && domain.as_ref().is_none_or(|domain| *domain == row.domain));
    if rows.is_empty() {
        let error = Error::refused(format!("no request for review of {id} is waiting for a verdict"));
        return Err(error.advise("see {}", [NextStep::Why(id.clone())]));
    }
    let is_heard =
        |row: &ReviewWait| row.hearing.is_some() && row.action != Action::MappingRequired && !row.is_to_the_author;
    let (heard, unheard): (Vec<_>, Vec<_>) = rows.into_iter().partition(is_heard);
    let no_route = |row: &ReviewWait| {
        format!("there is no route to {}: no reviewer is listening, and none has an address to be woken at", row.domain)
    };
    if heard.is_empty() {
        let hint = "nothing was recorded; start an agent in that role, or hand the review to another with {}";
        let reroute = NextStep::ChooseReviewer { task: id.clone(), domain: Some(unheard[0].domain.clone()) };
        return Err(Error::refused(text::joined(unheard.iter().map(no_route), "; ")).advise(hint, [reroute]));
    }
    let nudge = |row: &ReviewWait| Notification {
        nudge: true,
        reason: Some("the reviewer is to be asked again".into()),
        ..Notification::new(row.domain.clone(), NotificationState::Intent)
    };
    Ok(Nudges {
        events: heard
            .iter()
            .filter(|row| task.rounds[&row.domain].waiting_nudge().is_none())
            .map(|row| Event::Notified(nudge(row).into()))
            .collect(),
        nudged: heard.into_iter().map(|row| row.domain).collect(),
        warnings: unheard.iter().map(no_route).collect(),
    })
}
