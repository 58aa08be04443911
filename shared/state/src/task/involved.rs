//! Whom a task can bring news, so that a question about one agent need not read all open work.

use std::collections::BTreeSet;

use fairway_model::waits::{MonitorOutcome, MonitorResult};
use fairway_model::{Event, Party, Recorded, Status, facts_of};

use super::Task;

impl Task {
    fn can_be_news(&self) -> bool {
        self.completed_at.is_none() || self.has_loose_ends()
    }

    /// Those who wait on it or can be given a turn, besides the coordinator and a person. It may name too many.
    ///
    /// A domain stands for whichever role the config gives its reviews to.
    pub fn involved(&self) -> BTreeSet<Party> {
        if !self.can_be_news() {
            return BTreeSet::new();
        }
        let has_an_outcome = !self.rounds.is_empty()
            || self.status.is(Status::REVIEW)
            || self.landing().is_some()
            || self.pull_request().is_some()
            || self.is_cancelled_under_its_holder();
        let asked = self.rounds.iter().filter(|(_, round)| round.clock().is_some() && round.approval().is_none());
        let reviewers = asked.map(|(domain, round)| round.reviewer.clone().unwrap_or_else(|| domain.as_role()));
        let next_actors = facts_of!(self, Handback).map(|handback| handback.fact.to_role.clone());
        let is_current =
            |end: &Recorded<MonitorResult>| end.id > self.status_since.seq || end.result != MonitorOutcome::Pass;
        (reviewers.chain(next_actors).map(Party::Role))
            .chain(has_an_outcome.then(|| self.author_party()))
            .chain(self.mailbox.waiters())
            .chain(
                self.monitors
                    .iter()
                    .filter(|run| run.result.as_ref().is_none_or(is_current))
                    .map(|run| run.starter.clone()),
            )
            .collect()
    }

    /// Whose turn it is in a live window depends on the config.
    pub fn involves_anyone(&self) -> bool {
        self.can_be_news() && self.facts.iter().any(|fact| matches!(fact.event, Event::WindowPhase(_)))
    }
}
