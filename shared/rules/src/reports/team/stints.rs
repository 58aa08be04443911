//! A session's past, made by replaying its facts and asking, at each, the rule that gives its state now.

use fairway_model::sessions::{Duty, Ending, ParkReason, Registration};
use fairway_model::{Event, Fact, SessionId, Status, TaskId, Time};
use fairway_state::{AgentRun, Presence, SessionHistory, Task, View, World};
use schemars::JsonSchema;
use serde::Serialize;

use crate::liveness::{SessionState, session_state};

/// A time in which an agent kept one state and one task.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Stretch {
    pub start: Time,
    pub end: Time,
    pub state: SessionState,
    pub task_id: Option<TaskId>,
}

/// A session from a registration to its end. For a started agent that is one turn.
pub(super) struct Stint<'a> {
    pub id: &'a SessionId,
    pub session: Registration,
    pub start: Time,
    /// With none, it has not ended.
    pub end: Option<Time>,
    /// With no gap. They go on past `end` for as long as the agent is awaited back, or its task is left without it.
    pub stretches: Vec<Stretch>,
    /// Whether the last stretch is still going on.
    pub lasts: bool,
}

impl Stint<'_> {
    fn extend(&mut self, stretch: Stretch) {
        match self.stretches.last_mut() {
            Some(last) if (last.state, &last.task_id) == (stretch.state, &stretch.task_id) => last.end = stretch.end,
            Some(last) if last.start == last.end => {
                self.stretches.pop();
                self.extend(stretch);
            }
            _ => self.stretches.push(stretch),
        }
    }

    /// Ends what follows its end, because another stint begins.
    pub fn give_way(&mut self, at: Time) {
        self.stretches.retain(|stretch| stretch.start < at);
        if let Some(last) = self.stretches.last_mut() {
            last.end = last.end.min(at);
        }
        self.lasts = false;
    }

    /// The state that it has left behind at `time`, if any.
    pub fn lingers_at(&self, time: Time) -> Option<SessionState> {
        self.stretches.last().filter(|last| last.end > time || self.lasts).map(|last| last.state)
    }
}

/// What is still in force from before the first fact that was read.
fn presence_before(now: &Presence, first: &Fact) -> Presence {
    let mut presence = Presence::default();
    presence.session = now.session.clone().filter(|session| session.started_at < first.at);
    presence.registered = Some(now.registered).filter(|stamp| stamp.seq < first.seq).unwrap_or_default();
    presence.activity = now.activity.clone().filter(|activity| activity.id < first.seq);
    presence.ended = now.ended.clone().filter(|end| end.id < first.seq);
    presence.exited = now.exited.filter(|exit| exit.seq < first.seq);
    presence.parks = now.parks.iter().filter(|park| park.id < first.seq).cloned().collect();
    presence
}

/// Only an idle session's state depends on its tasks, so no other pays for replaying them.
fn facts_of_its_tasks<'a>(view: View<'a>, now: &Presence, history: &SessionHistory) -> Vec<&'a Fact> {
    let (mut ids, mut idles) = (Vec::from_iter(now.tasks()), now.parks.iter().any(|it| it.reason == ParkReason::Idle));
    for fact in &history.facts {
        match &fact.event {
            Event::SessionRegistered(session) => ids.extend(session.tasks()),
            Event::Parked(park) => idles |= park.reason == ParkReason::Idle,
            _ => {}
        }
    }
    ids.sort();
    ids.dedup();
    ids.into_iter().filter(|_| idles).filter_map(|id| view.find_task(id)).flat_map(|task| &task.facts).collect()
}

fn task_at<'p>(view: View<'_>, presence: &'p Presence, time: Time) -> Option<&'p TaskId> {
    let session = presence.session.as_ref()?;
    let woken_for = || presence.woken_by.last()?.subject.task_id();
    let was_open =
        |id: &&TaskId| view.find_task(id).is_some_and(|task| !view.is_finished(task) || time < task.status_since.at);
    session.started_for.as_ref().or_else(woken_for).or_else(|| session.tasks().find(was_open))
}

/// Oldest first, up to the view's time.
pub(super) fn stints_of<'a>(
    view: View<'a>,
    id: &'a SessionId,
    now: &Presence,
    history: &SessionHistory,
) -> Vec<Stint<'a>> {
    let Some(first) = history.facts.first() else { return Vec::new() };
    let (mut presence, mut tasks, mut stints) = (presence_before(now, first), World::default(), Vec::<Stint>::new());
    let mut facts: Vec<_> = history.facts.iter().chain(facts_of_its_tasks(view, now, history)).collect();
    facts.sort_by_key(|fact| fact.seq);
    let mut steps: Vec<_> = facts.iter().map(|fact| fact.stamp()).chain(history.signs.iter().copied()).collect();
    steps.retain(|step| (first.seq..=view.head()).contains(&step.seq));
    steps.sort();
    steps.dedup();
    let (mut facts, mut signs, mut time) = (facts.into_iter().peekable(), history.signs.iter().peekable(), first.at);
    for (place, step) in steps.iter().enumerate() {
        while let Some(fact) = facts.next_if(|fact| fact.seq <= step.seq) {
            if fact.subject.task_id().is_some() { tasks.apply(fact.clone()) } else { presence.apply(fact) }
        }
        while let Some(&sign) = signs.next_if(|sign| sign.seq <= step.seq) {
            presence.last_seen = presence.last_seen.max(sign);
        }
        time = time.max(step.at).min(view.now);
        let Some(session) = &presence.session else { continue };
        if presence.ended.is_none() && stints.last().is_none_or(|stint| stint.end.is_some()) {
            stints.last_mut().into_iter().for_each(|before| before.give_way(time));
            let (session, stretches) = (session.clone(), Vec::new());
            stints.push(Stint { id, session, start: time, end: None, stretches, lasts: true });
        }
        let Some(stint) = stints.last_mut().filter(|stint| stint.end.is_none()) else { continue };
        stint.session.clone_from(session);
        if presence.ended.is_some() {
            let left = aftermath(view, id, &presence, time);
            (stint.end, stint.lasts) = (Some(time), left.as_ref().is_some_and(|(_, lasts)| *lasts));
            left.into_iter().for_each(|(stretch, _)| stint.extend(stretch));
            continue;
        }
        // Between two facts, the state changes at each deadline that the rule looked at.
        let next = steps.get(place + 1).map(|next| next.at.clamp(time, view.now));
        loop {
            let then = View::new(&tasks, view.config, time);
            let (state, reads) = then.recording(|then| session_state(then, &presence));
            let deadline = reads.deadline.filter(|&due| due <= next.unwrap_or(view.now));
            let (end, task_id) = (deadline.or(next).unwrap_or(view.now), task_at(view, &presence, time).cloned());
            stint.extend(Stretch { start: time, end, state: state.unwrap_or(SessionState::Working), task_id });
            let Some(deadline) = deadline else { break };
            time = deadline;
        }
    }
    stints
}

/// What a session that has just ended leaves on its task, and whether that still lasts.
fn aftermath(view: View<'_>, id: &SessionId, presence: &Presence, time: Time) -> Option<(Stretch, bool)> {
    let (task, ended) = (view.find_task(task_at(view, presence, time)?)?, presence.ended.as_ref()?.id);
    let run = task.runs.iter().rfind(|run| run.start.session_id == *id && run.start.id < ended);
    let is_author = run.is_none_or(|run| run.start.duty == Duty::Author);
    let state = match run.and_then(AgentRun::ending) {
        Some(Ending::Finished) if is_author => SessionState::Parked,
        Some(Ending::Finished | Ending::Unfinished) => return None,
        Some(Ending::OutOfUsage) => SessionState::OutOfUsage,
        Some(Ending::RecordedNothing | Ending::Died | Ending::NotStarted | Ending::TurnFailed) => SessionState::Failed,
        None => session_state(view, presence).filter(|&state| state != SessionState::Complete)?,
    };
    let (before, after) = task.facts.split_at(task.facts.partition_point(|fact| fact.seq <= ended));
    if !was_left_to(id, before, run.is_some()) {
        return None;
    }
    let relief = after.iter().find(|fact| relieves(task, fact, run, state));
    let end = relief.map_or(view.now, |fact| fact.at.clamp(time, view.now));
    Some((Stretch { start: time, end, state, task_id: Some(task.id().clone()) }, relief.is_none()))
}

/// Whether the task was unfinished after these facts, and was this session's to work on.
fn was_left_to(id: &SessionId, facts: &[Fact], was_started_for_it: bool) -> bool {
    let last_word = facts.iter().rev().find_map(|fact| match &fact.event {
        Event::StatusChanged(change) if change.finished => Some(false),
        Event::StatusChanged(_) | Event::Claimed(_) if was_started_for_it => Some(true),
        Event::StatusChanged(change) if change.to_status.is(Status::TODO) => Some(false),
        Event::Claimed(_) => Some(fact.session.as_ref().is_none_or(|holder| holder == id)),
        _ => None,
    });
    last_word.unwrap_or(was_started_for_it)
}

/// Whether, with this fact, the task no longer depends on the agent that left it in `state`.
fn relieves(task: &Task, fact: &Fact, run: Option<&AgentRun>, state: SessionState) -> bool {
    let duty = run.map_or(Duty::Author, |run| run.start.duty);
    match &fact.event {
        Event::AgentStarted(next) => run.map_or(next.duty == Duty::Author, |run| run.serves_as(&next.role, next.duty)),
        Event::Claimed(_) => duty == Duty::Author,
        Event::Reviewed(review) => {
            let asked = task.rounds.get(&review.domain).and_then(|round| round.reviewer.clone());
            let roles = [asked.unwrap_or_else(|| review.domain.as_role())].into_iter().chain(fact.role.clone());
            duty == Duty::Reviewer && roles.into_iter().any(|role| run.is_some_and(|run| run.start.role == role))
        }
        Event::StatusChanged(change) => {
            let is_set_aside = change.to_status.is(Status::BLOCKED) && state != SessionState::Parked;
            change.finished || is_set_aside || change.to_status.is(Status::TODO)
        }
        _ => false,
    }
}
