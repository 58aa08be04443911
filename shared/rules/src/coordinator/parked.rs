//! Parked parties that nothing will wake.

use std::collections::{BTreeSet, HashMap};

use fairway_model::sessions::{Park, ParkReason};
use fairway_model::{NextStep, Party, Recorded, Role, Subject, Time, text};
use fairway_state::{Added, Mailbox, Task, View};

use super::{Class, PlanAction};
use crate::reach::role_of;
use crate::review::route_for;
use crate::tasks::find_cycle;
use crate::waits::{Action, review_waits};

struct Sleeper<'a> {
    party: &'a Party,
    task: &'a Task,
    since: Time,
}

/// Who is waiting for someone's work on an unfinished task.
fn all_sleepers<'a>(view: View<'a>) -> Vec<Sleeper<'a>> {
    let parked = view.parks().filter_map(|(party, park)| {
        Some(Sleeper { party, task: view.task(park.focus.task_id()?).ok()?, since: park.created_at })
    });
    let by_wait = view.open_tasks().flat_map(|task| {
        let untold =
            task.mailbox.open_waits().filter(|added| added.wait.condition.waits_for_work() && !added.is_concluded());
        untold.map(move |added| Sleeper { party: &added.wait.waiter, task, since: added.wait.created_at })
    });
    parked.chain(by_wait).filter(|sleeper| !view.is_finished(sleeper.task)).collect()
}

/// Who has to move for `task` to go on: its reviewers, else the holders of what it depends on, else its author.
fn movers_of<'a>(view: View<'a>, task: &Task) -> Vec<Party> {
    let asked = review_waits(view, task)
        .into_iter()
        .filter(|row| row.is_open() && task.rounds.get(&row.domain).is_some_and(|round| round.clock().is_some()));
    let mut movers: Vec<_> =
        asked.filter_map(|row| Some(Party::Role(route_for(view, task, &row.domain)?.reviewer))).collect();
    movers.extend(view.holds(task).all().filter_map(|id| Some(view.task(id).ok()?.author_party())));
    if movers.is_empty() { vec![task.author_party()] } else { movers }
}

pub(super) fn deadlocks<'a>(view: View<'a>) -> Vec<PlanAction> {
    let sleepers = all_sleepers(view);
    let mut played_by: HashMap<Party, BTreeSet<&Party>> = HashMap::new();
    for sleeper in &sleepers {
        let role = role_of(view, sleeper.party, None).map(Party::Role);
        for name in role.into_iter().chain([sleeper.party.clone()]) {
            played_by.entry(name).or_default().insert(sleeper.party);
        }
    }
    let mut edges: HashMap<&Party, Vec<&Party>> = HashMap::new();
    for sleeper in &sleepers {
        let movers = movers_of(view, sleeper.task);
        let others =
            movers.iter().filter_map(|mover| played_by.get(mover)).flatten().filter(|&&other| other != sleeper.party);
        edges.entry(sleeper.party).or_default().extend(others);
    }
    let starts: Vec<_> = sleepers.iter().map(|sleeper| sleeper.party).collect();
    let mut found = Vec::new();
    while let Some(cycle) = find_cycle(&edges, &starts) {
        let caught: Vec<_> =
            cycle[1..].iter().filter_map(|&party| sleepers.iter().find(|sleeper| sleeper.party == party)).collect();
        let parks =
            text::listed(caught.iter().map(|sleeper| format!("{} on {}", sleeper.party.name(), sleeper.task.id())));
        let (since, first) =
            (caught.iter().map(|sleeper| sleeper.since).max().unwrap_or(view.now), caught[0].task.id());
        let reason = format!("these are parked on each other: {parks}");
        found.push(
            PlanAction::new(
                Class::NeedsPerson,
                Action::BreakDeadlock,
                Role::coordinator(),
                since,
                reason,
                NextStep::Why(first.clone()),
            )
            .on(first),
        );
        cycle.iter().for_each(|party| drop(edges.remove(party)));
    }
    found
}

/// Someone whom only a watcher, or its own listening, will tell.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Unwoken {
    is_listening: bool,
    since: Time,
    party: Party,
}

/// A party's parks, or the waits on a task or track.
pub(super) fn unwoken_on(view: View<'_>, subject: &Subject) -> Vec<Unwoken> {
    let Subject::Party(party) = subject else {
        let untold =
            view.mailbox(subject).into_iter().flat_map(Mailbox::open_waits).filter(|added| !added.is_concluded());
        let waiter = |added: &Added| Unwoken {
            is_listening: false,
            since: added.wait.created_at,
            party: added.wait.waiter.clone(),
        };
        return untold.map(waiter).collect();
    };
    let parks = view
        .presence(party)
        .filter(|_| !matches!(party, Party::User(_)))
        .into_iter()
        .flat_map(|presence| &presence.parks);
    let unwoken = |park: &Recorded<Park>| {
        let is_listening = !view.has_passed(park.listening_until);
        (park.reason != ParkReason::Idle || !is_listening).then(|| Unwoken {
            is_listening,
            since: park.created_at,
            party: party.clone(),
        })
    };
    parks.filter_map(unwoken).collect()
}

/// For when no watcher is sending.
pub(super) fn parked_without_watcher(waiters: &[&Unwoken]) -> Option<PlanAction> {
    let &&Unwoken { is_listening: all_listening, since, .. } = waiters.iter().min()?;
    let names: Vec<_> = waiters.iter().map(|waiter| waiter.party.name()).collect::<BTreeSet<_>>().into_iter().collect();
    let reason = format!("no watcher is sending wakes, and these are parked: {}", text::abridged(&names, 5));
    let class = if all_listening { Class::Upkeep } else { Class::NeedsPerson };
    Some(PlanAction::new(class, Action::StartWatcher, Party::Escalation, since, reason, NextStep::StartWatcher))
}
