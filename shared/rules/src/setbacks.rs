//! When a started agent that did not finish is tried again, and when only a person can help.

use std::collections::BTreeMap;

use fairway_model::sessions::{AgentExit, Duty, Ending};
use fairway_model::{Domain, Event, Fact, Recorded, Role, Seq, Span, Stamp, Status, Time, WaitId, facts_of};
use fairway_state::{AgentRun, Task, View};

use crate::liveness::rest_after;

/// The pause after each setback in a row. One more, and a person is told.
const PAUSES: [Span; 2] = [Span::seconds(2), Span::seconds(10)];
/// An agent that records something each time, and never hands its task on, gets this many turns.
const MOST_TURNS: usize = 10;
/// However they end and whatever news comes, so that no fault of ours or theirs can spend a night on one task.
const MOST_TURNS_OF_ANY_KIND: usize = 20;
/// A review that approves each time can go round too, if its task never merges. It may do so this many times as often.
const APPROVALS_PER_REFUSAL: usize = 3;

/// The runs at one job on a task, oldest first.
pub struct Tries<'t> {
    /// Since the last review, or the last help from someone who was not started.
    unaided: Vec<&'t Recorded<AgentExit>>,
    /// The last fact by which anyone else moved the task on.
    moved: Seq,
}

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

/// Started agents can make news for each other, and start monitors, without end. Reviews have a limit of their own.
fn is_aid(task: &Task, fact: &Fact) -> bool {
    let is_by_a_started_agent = || fact.session.as_ref().is_some_and(|session| task.run_of(session).is_some());
    matches!(fact.event, Event::Routed(_) | Event::Reviewed(_))
        || !matches!(fact.event, Event::MonitorFinished(_)) && !is_by_a_started_agent()
}

fn turns_among(exits: &[&Recorded<AgentExit>]) -> usize {
    exits.iter().filter(|exit| !exit.ending.is_failed_turn()).count()
}

impl<'t> Tries<'t> {
    pub fn of(task: &'t Task, role: &Role, duty: Duty) -> Self {
        let runs: Vec<_> = task.runs.iter().filter(|run| run.serves_as(role, duty)).collect();
        let is_own = |fact: &Fact| runs.iter().any(|run| fact.session.as_ref() == Some(&run.start.session_id));
        let mut moves = task.facts.iter().rev().filter(|fact| moves_on(&fact.event) && !is_own(fact)).peekable();
        let moved = moves.peek().map_or(0, |fact| fact.seq);
        let aided = moves.find(|fact| is_aid(task, fact)).map_or(0, |fact| fact.seq);
        let unaided = runs.iter().filter(|run| run.start.id > aided).filter_map(|run| run.exit.as_ref()).collect();
        Self { unaided, moved }
    }

    /// Those since the task was last moved on.
    fn recent(&self) -> &[&'t Recorded<AgentExit>] {
        &self.unaided[self.unaided.partition_point(|exit| exit.start <= self.moved)..]
    }

    pub fn last(&self) -> Option<&'t Recorded<AgentExit>> {
        self.unaided.last().copied()
    }

    /// The last runs that ended alike, oldest first.
    pub fn in_a_row(&self, alike: fn(Ending) -> bool) -> &[&'t Recorded<AgentExit>] {
        let recent = self.recent();
        &recent[recent.iter().rposition(|exit| !alike(exit.ending)).map_or(0, |other| other + 1)..]
    }

    /// Whether not even fresh news is worth another.
    pub fn are_spent(&self) -> bool {
        turns_among(&self.unaided) >= MOST_TURNS_OF_ANY_KIND
    }

    /// How many runs it took, if no more are to be tried.
    pub fn given_up_after(&self) -> Option<usize> {
        let (setbacks, turns) = (self.in_a_row(Ending::is_setback).len(), turns_among(self.recent()));
        let is_going_nowhere = self.last()?.ending != Ending::Finished && turns >= MOST_TURNS;
        let spent = self.are_spent().then(|| turns_among(&self.unaided));
        (setbacks > PAUSES.len()).then_some(setbacks).or(spent).or(is_going_nowhere.then_some(turns))
    }

    pub fn pause_ends(&self) -> Option<Time> {
        let last = self.recent().last()?;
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

/// Until when the run's usage limit rests its role. Only an open task holds it, since a person lifts it there.
pub fn limit_ends(view: View<'_>, task: &Task, run: &AgentRun) -> Option<Time> {
    let exit = run.exit.as_ref().filter(|exit| exit.ending == Ending::OutOfUsage && is_open(view, task))?;
    let is_lifted = facts_of!(task, WaitSettled).any(|it| it.id > exit.id && matches!(it.wait_id, WaitId::Start(_)));
    Tries::of(task, &run.start.role, run.start.duty).pause_ends().max(exit.resets_at).filter(|_| !is_lifted)
}

/// Whether its agents' troubles still matter.
pub fn is_open(view: View<'_>, task: &Task) -> bool {
    !view.is_finished(task) && !task.status.is(Status::BLOCKED)
}

/// The last fact that the run's agent recorded on the task. Its hooks' count of tokens is not its own doing.
pub fn last_recorded(task: &Task, run: &AgentRun) -> Option<Stamp> {
    let since = task.facts.iter().rev().take_while(|fact| fact.seq > run.start.id);
    let mut own = since.filter(|fact| fact.session.as_ref() == Some(&run.start.session_id));
    own.find(|fact| fact.is_about_the_work()).map(Fact::stamp)
}

/// A review that has gone round as often as it may.
pub struct Circling<'t> {
    pub domain: &'t Domain,
    pub times: usize,
    /// It asked for changes each of those times.
    pub refuses: bool,
    /// The verdict that reached the limit.
    pub since: Stamp,
}

/// Only where agents are started, since nothing else would stop them. Acknowledging it begins the count again.
pub fn circling_review<'t>(view: View<'_>, task: &'t Task) -> Option<Circling<'t>> {
    let most = Some(view.config.watcher.max_review_rounds).filter(|&most| most > 0 && !task.runs.is_empty())?;
    // By domain, its verdict on each routing that it answered, and whether that was an approval.
    let (mut verdicts, mut routing) = (BTreeMap::<&Domain, BTreeMap<Seq, (Stamp, bool)>>::new(), 0);
    for fact in &task.facts {
        match &fact.event {
            Event::Routed(_) => routing = fact.seq,
            Event::Reviewed(review) => {
                verdicts.entry(&review.domain).or_default().entry(routing).or_insert((fact.stamp(), false)).1 =
                    review.approves();
            }
            Event::DomainsDropped(dropped) => verdicts.retain(|domain, _| !dropped.domains.contains(domain)),
            Event::WaitSettled(settled) if matches!(settled.wait_id, WaitId::Start(_)) => verdicts.clear(),
            _ => {}
        }
    }
    verdicts.into_iter().find_map(|(domain, verdicts)| {
        let all: Vec<_> = verdicts.into_values().collect();
        let refusals = &all[all.iter().rposition(|&(_, approves)| approves).map_or(0, |approval| approval + 1)..];
        let reached = |given: &[(Stamp, bool)], times: usize, refuses| {
            Some(Circling { domain, times, refuses, since: given.get(times - 1)?.0 })
        };
        reached(refusals, most, true).or_else(|| reached(&all, most.saturating_mul(APPROVALS_PER_REFUSAL), false))
    })
}
