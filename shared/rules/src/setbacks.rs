//! When a started agent that did not finish is tried again, and when only a person can help.

use std::collections::{BTreeMap, BTreeSet};

use fairway_model::sessions::{AgentExit, Duty, Ending};
use fairway_model::{Domain, Event, Fact, Recorded, Role, Seq, Span, Stamp, Time, WaitId};
use fairway_state::{AgentRun, Task, View};

use crate::liveness::rest_after;

/// The pause after each setback in a row. One more, and a person is told.
const PAUSES: [Span; 2] = [Span::seconds(2), Span::seconds(10)];
/// An agent that records something each time, and never hands its task on, gets this many turns.
const MOST_TURNS: usize = 10;

/// The runs at one job on a task since someone else last moved that task on, oldest first.
pub struct Tries<'t>(Vec<&'t Recorded<AgentExit>>);

/// Whether a fact gives an agent something new to go on.
fn moves_on(event: &Event) -> bool {
    matches!(
        event,
        Event::Defined(_)
            | Event::Claimed(_)
            | Event::StatusChanged(_)
            | Event::Routed(_)
            | Event::Reviewed(_)
            | Event::WaitSettled(_)
            | Event::MonitorFinished(_)
    ) || matches!(event, Event::Notified(notification) if notification.nudge)
}

impl<'t> Tries<'t> {
    pub fn of(task: &'t Task, role: &Role, duty: Duty) -> Self {
        let runs: Vec<_> = task.runs.iter().filter(|run| run.serves_as(role, duty)).collect();
        let is_own = |fact: &Fact| runs.iter().any(|run| fact.session.as_ref() == Some(&run.start.session_id));
        let moved = task.facts.iter().rfind(|fact| moves_on(&fact.event) && !is_own(fact)).map_or(0, |fact| fact.seq);
        Self(runs.iter().filter(|run| run.start.id > moved).filter_map(|run| run.exit.as_ref()).collect())
    }

    pub fn last(&self) -> Option<&'t Recorded<AgentExit>> {
        self.0.last().copied()
    }

    /// The last runs that ended alike, oldest first.
    pub fn in_a_row(&self, alike: fn(Ending) -> bool) -> &[&'t Recorded<AgentExit>] {
        &self.0[self.0.iter().rposition(|exit| !alike(exit.ending)).map_or(0, |other| other + 1)..]
    }

    /// How many runs it took, if no more are to be tried.
    pub fn given_up_after(&self) -> Option<usize> {
        let setbacks = self.in_a_row(Ending::is_setback).len();
        let turns = self.0.iter().filter(|exit| !exit.ending.is_failed_turn()).count();
        let is_unfinished = self.last()?.ending != Ending::Finished;
        (setbacks > PAUSES.len()).then_some(setbacks).or((is_unfinished && turns >= MOST_TURNS).then_some(turns))
    }

    pub fn pause_ends(&self) -> Option<Time> {
        let last = self.last()?;
        if last.ending.is_failed_turn() {
            let failures = self.in_a_row(Ending::is_failed_turn).len();
            return Some(rest_after(failures, last.created_at, last.resets_at));
        }
        let earlier = self.in_a_row(Ending::is_setback).len().checked_sub(1)?;
        Some(last.created_at + PAUSES[earlier.min(PAUSES.len() - 1)])
    }
}

/// The newest run at each job on the task.
pub fn newest_runs(task: &Task) -> impl Iterator<Item = &AgentRun> {
    let is_newest = |run: &&AgentRun| {
        let newest = task.runs.iter().rfind(|other| other.serves_as(&run.start.role, run.start.duty));
        newest.is_some_and(|newest| newest.start.id == run.start.id)
    };
    task.runs.iter().filter(is_newest)
}

/// The last fact that the run's agent recorded on the task. Its hooks' count of tokens is not its own doing.
pub fn last_recorded(task: &Task, run: &AgentRun) -> Option<Stamp> {
    let since = task.facts.iter().rev().take_while(|fact| fact.seq > run.start.id);
    let mut own = since.filter(|fact| fact.session.as_ref() == Some(&run.start.session_id));
    own.find(|fact| fact.is_about_the_work()).map(Fact::stamp)
}

/// A review that has asked for changes as often as it may, and has just done so again.
pub struct Circling<'t> {
    pub domain: &'t Domain,
    pub times: usize,
    pub verdict: Stamp,
}

/// Only where agents are started, since nothing else would stop them. Acknowledging it begins the count again.
pub fn circling_review<'t>(view: View<'_>, task: &'t Task) -> Option<Circling<'t>> {
    let most = Some(view.config.watcher.max_review_rounds).filter(|&most| most > 0 && !task.runs.is_empty())?;
    // By domain, the routings that it has answered with changes.
    let (mut refused, mut routing) = (BTreeMap::<&Domain, BTreeSet<Seq>>::new(), 0);
    for fact in &task.facts {
        match &fact.event {
            Event::Routed(_) => routing = fact.seq,
            Event::Reviewed(review) if !review.approves() => {
                _ = refused.entry(&review.domain).or_default().insert(routing)
            }
            Event::WaitSettled(settled) if matches!(settled.wait_id, WaitId::Start(_)) => refused.clear(),
            _ => {}
        }
    }
    refused.into_iter().filter(|(_, rounds)| rounds.len() >= most).find_map(|(domain, rounds)| {
        let round = task.rounds.get(domain)?;
        let verdict = round.verdict.as_ref().filter(|review| !review.approves())?;
        Some(Circling {
            domain,
            times: rounds.len(),
            verdict: Stamp { seq: round.verdict_since, at: verdict.created_at },
        })
    })
}
