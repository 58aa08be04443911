//! Changing a stored task's definition, which can drop a gate.

use std::collections::BTreeSet;
use std::sync::Arc;

use fairway_model::review::DroppedDomains;
use fairway_model::tasks::Definition;
use fairway_model::{Domain, Error, Event, NextStep, Result, TaskId, text};
use fairway_state::{Task, View};

use super::Decision;
use crate::gates::evidence_gate_names;
use crate::review::policy_of;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Redefinition {
    Update,
    /// An update that names the review domains, so that those which routing added go too.
    UpdateOfDomains,
    Import,
}

/// Whether a file has the reviews or the dependencies that the task had before someone added to them.
fn is_out_of_date(task: &Task, definition: &Definition) -> bool {
    let mut earlier =
        task.facts.iter().filter_map(|fact| if let Event::Defined(it) = &fact.event { Some(it) } else { None });
    earlier.any(|earlier| {
        earlier.review_domains == definition.review_domains && earlier.dependencies == definition.dependencies
    })
}

/// It needs what holds the task, before and after.
pub fn decide_redefinition(
    view: View<'_>,
    before: &Task,
    definition: Definition,
    how: Redefinition,
    reason: Option<String>,
) -> Result<Decision> {
    let (id, reason) = (before.id(), text::given(reason));
    let unlisted =
        |domain: &&Domain| how == Redefinition::UpdateOfDomains && !definition.review_domains.contains(domain);
    let removed: Vec<_> = before.added_review_domains.iter().filter(unlisted).cloned().collect();
    if *before.definition == definition && removed.is_empty() {
        return Ok(Decision::default());
    }
    let (stale, definition) =
        (how == Redefinition::Import && is_out_of_date(before, &definition), Arc::new(definition));
    let mut after = before.clone();
    after.record.definition = definition.clone();
    after.record.added_review_domains.retain(|domain| !removed.contains(domain));
    let required = policy_of(view, &after).blocking_domains();
    let mut reviews = policy_of(view, before).blocking_domains();
    reviews.retain(|domain| !required.contains(domain));
    let still_awaited: Vec<_> = view.holds(&definition).awaited().collect();
    let dependencies: Vec<TaskId> =
        view.holds(before).awaited().filter(|id| !still_awaited.contains(id)).cloned().collect();

    let kept = evidence_gate_names(view, &after);
    let mut checks = evidence_gate_names(view, before);
    checks.retain(|name| !kept.contains(name));

    let lost = [
        (!checks.is_empty()).then(|| format!("gate {}", text::listed(&checks))),
        (!reviews.is_empty()).then(|| format!("required review by {}", text::listed(&reviews))),
        (!dependencies.is_empty()).then(|| format!("dependency on {}", text::abridged(&dependencies, 5))),
    ];
    let lost = Some(text::joined(lost.into_iter().flatten(), " and its "))
        .filter(|it| !it.is_empty() && !view.is_finished(before));
    let mut warnings = Vec::new();
    match lost {
        Some(lost) if reason.is_none() && before.started => {
            let error = Error::refused(format!("{id} has started, and this would drop its {lost}"));
            return Err(error.advise("keep that, and see what it waits for with {}", [NextStep::Why(id.clone())]));
        }
        Some(lost) if reason.is_none() && stale => {
            let error = Error::refused(format!("this would drop the {lost} that was added to {id}"));
            return Err(error.hint("add it to the file, or pass --reason if it is meant to go"));
        }
        Some(lost) if how == Redefinition::Import => warnings.push(format!("{id} has lost its {lost}")),
        Some(_) | None => {}
    }
    let mut events = vec![Event::Defined(definition)];
    let domains: BTreeSet<_> = reviews.into_iter().filter(|_| before.started).chain(removed).collect();
    if !domains.is_empty() || (!dependencies.is_empty() || !checks.is_empty()) && reason.is_some() {
        events.push(Event::DomainsDropped(DroppedDomains { domains: domains.into_iter().collect(), reason }.into()));
    }
    Ok(Decision { events, warnings })
}
