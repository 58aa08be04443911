//! A task's facts in the dashboard's words. The log's own summaries spell states as commands take them.

use fairway_model::{Event, Fact, text};
use fairway_state::Task;

use crate::pages::badges::Badge;
use crate::pages::channels;
use crate::pages::widgets::Page;
use crate::shown::FactRow;

pub fn entry(p: &Page<'_>, task: &Task, fact: &Fact) -> (Badge, FactRow) {
    let row = FactRow::of(task, fact, p.lens);
    let summary = match reworded(p, task, &fact.event) {
        Some((head, Some(said))) => format!("{head}: {said}"),
        Some((head, None)) => head,
        None => row.summary,
    };
    (Badge::event(p.view.config, &fact.event), FactRow { summary, ..row })
}

/// What happened, and what was said with it.
fn reworded(p: &Page<'_>, task: &Task, event: &Event) -> Option<(String, Option<String>)> {
    let status = |status| format!("“{}”", p.status(status).label);
    let delivery = |state| Badge::delivery(state).label.to_lowercase();
    Some(match event {
        Event::StateImported(state) => (format!("imported as {}", status(&state.status)), None),
        Event::StatusChanged(change) => {
            let forced = if change.overridden.is_empty() { "" } else { ", forced" };
            let (from, to) = (status(&change.from_status), status(&change.to_status));
            (format!("moved from {from} to {to}{forced}"), change.reason.clone())
        }
        Event::Reviewed(review) => {
            let reviewer = p.name(&review.reviewer, Some(task));
            let domain = (reviewer != review.domain.as_str()).then(|| format!(", for {}", review.domain));
            let commit = review.content.as_ref().map(|content| format!(", at {}", content.short()));
            let more = text::joined(domain.into_iter().chain(commit), "");
            (format!("{reviewer} {}{more}{}", review.verdict.as_deed(), review.relay()), review.reason.clone())
        }
        Event::Notified(notice) => {
            (format!("request to {} ({})", notice.domain, delivery(&notice.state)), p.inside(&notice.reason))
        }
        Event::Wake(wake) => {
            let outcome = channels::outcome(p.view.config, wake).label.to_lowercase();
            (format!("wake-up for {} ({outcome})", p.party(&wake.recipient)), p.inside(&wake.reason))
        }
        Event::AgentStarted(start) => (format!("an agent of {} was started, as {}", start.role, start.duty), None),
        _ => return None,
    })
}
