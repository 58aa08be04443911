//! How long each round of review took.

use fairway_model::review::Verdict;
use fairway_model::{Domain, Event, Time};
use schemars::JsonSchema;
use serde::Serialize;

use super::Task;

/// One round of one domain, from the first request to its answer. Charts and reports measure these.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct RoundSpan {
    pub domain: Domain,
    pub round: u32,
    pub asked_at: Time,
    /// When it was answered, withdrawn, dropped or replaced by the next round.
    pub ended_at: Option<Time>,
    pub verdict: Option<Verdict>,
}

impl Task {
    /// Every round that was asked for, in the order of asking.
    pub fn round_spans(&self) -> Vec<RoundSpan> {
        let Some(mut task) = self.as_of(self.facts[0].seq) else { return Vec::new() };
        let mut spans: Vec<RoundSpan> = Vec::new();
        // Most of a task's facts are of these kinds, which no round takes notice of.
        let is_a_note = |event: &Event| {
            matches!(
                event,
                Event::Evidence(_) | Event::Checkpoint(_) | Event::Usage(_) | Event::Wake(_) | Event::GitSeen(_)
            )
        };
        for fact in self.facts[1..].iter().filter(|fact| !is_a_note(&fact.event)) {
            task.apply(fact.clone());
            for (domain, round) in &task.rounds {
                let mut last = spans.iter_mut().rfind(|span| span.domain == *domain);
                let current = last.as_ref().is_some_and(|span| span.round == round.number());
                if let Some(span) = last.as_mut() {
                    let over = round.verdict.is_some()
                        || round.withdrawn.is_some()
                        || round.lapsed
                        || task.completed_at.is_some();
                    span.ended_at = span.ended_at.or((!current || over).then_some(fact.at));
                    span.verdict =
                        round.verdict.as_ref().filter(|_| current).map(|review| review.verdict).or(span.verdict);
                }
                let needed = round.asked.is_some() || self.review_domains.contains(domain);
                if !current && needed && round.clock().is_some() && round.verdict.is_none() {
                    spans.push(RoundSpan {
                        domain: domain.clone(),
                        round: round.number(),
                        asked_at: fact.at,
                        ended_at: None,
                        verdict: None,
                    });
                }
            }
        }
        spans
    }
}
