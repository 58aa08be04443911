//! What keeps a task from going on, in a few words each.

use fairway_model::tasks::TaskRecord;
use fairway_model::{Status, facts_of, text};
use fairway_state::{Task, View};

use crate::gates::{GateKind, gates_of, red_runs};
use crate::tasks::awaited_input;

/// Gravest first. Work that is simply not finished yet stops nothing, so a review counts only once it was asked for.
pub fn what_stops(view: View<'_>, record: &TaskRecord) -> Vec<String> {
    if view.config.states.is_terminal(&record.status) {
        return Vec::new();
    }
    let (mut holds, task) = (view.holds(record), view.find_task(&record.id));
    holds.blocked_above.take_if(|_| record.claimant.is_some());
    let mut stops: Vec<_> = task.into_iter().flat_map(troubles).collect();
    stops.extend((!holds.is_empty()).then(|| holds.describe(5)));
    stops.extend(task.into_iter().flat_map(|task| reviews_and_conflicts(view, task)));
    stops
}

pub(crate) fn why_reopened(task: &Task) -> Option<String> {
    let reason = task.reopening()?.fact.reason.as_deref().unwrap_or("no reason was given");
    Some(format!("reopened: {}", text::excerpt(reason, 1000)))
}

fn troubles(task: &Task) -> impl Iterator<Item = String> {
    let blocked = task.status.is(Status::BLOCKED).then(|| {
        let cause = facts_of!(task, StatusChanged).next_back().and_then(|change| change.fact.reason.as_deref());
        format!("blocked: {}", text::excerpt(cause.unwrap_or("no reason was given"), 200))
    });
    let input = awaited_input(task).map(|asked| format!("awaits input: {}", text::excerpt(&asked.summary, 200)));
    let questions = task.mailbox.open_questions().map(|added| {
        format!("awaits an answer: {}", text::excerpt(added.wait.reason.as_deref().unwrap_or_default(), 200))
    });
    blocked
        .into_iter()
        .chain(why_reopened(task))
        .chain(red_runs(task).into_iter().map(|run| run.detail()))
        .chain(input)
        .chain(questions)
}

fn reviews_and_conflicts(view: View<'_>, task: &Task) -> impl Iterator<Item = String> {
    let was_asked = |domain: &str| {
        task.rounds
            .iter()
            .any(|(asked, round)| asked.as_str() == domain && (round.clock().is_some() || round.verdict.is_some()))
    };
    let gates = if task.rounds.is_empty() && task.sighting().is_none() { Vec::new() } else { gates_of(view, task) };
    let stops = gates.into_iter().filter(move |gate| {
        gate.stops() && (gate.kind == GateKind::Conflict || gate.kind == GateKind::Review && was_asked(&gate.name))
    });
    stops.map(|gate| gate.detail)
}
