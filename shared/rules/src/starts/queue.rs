//! The errands that are due, kept up to date task by task, and which of them gets the next agent.

use std::collections::{BTreeMap, BTreeSet};

use fairway_model::sessions::{Duty, Ending};
use fairway_model::{Party, Role, Seq, Span, TaskId, Time};
use fairway_state::{AgentRun, Task, View};

use super::{Errand, due_errands};
use crate::liveness::rest_after;
use crate::reach::own_address;
use crate::setbacks::{limit_ends, newest_runs};
use crate::wakes::{Standing, Taker, is_being_pulled};

/// How long an agent that is there already has to take the news itself.
const HEAD_START: Span = Span::seconds(3);
/// Setbacks on this many tasks in a row are the role's own, and would only spoil the rest of the backlog.
const TASKS_BEFORE_THE_ROLE_RESTS: usize = 3;

#[derive(Debug, Default)]
pub struct StartQueue {
    /// With when each task was first found to have one.
    due: BTreeMap<TaskId, (Time, Vec<Errand>)>,
    running: BTreeSet<TaskId>,
    roles: BTreeMap<Role, Fortunes>,
}

/// How a role's last agents fared. It can be lost: a new watcher then merely tries again sooner.
#[derive(Debug, Default)]
struct Fortunes {
    last_exit: Seq,
    set_back_on: BTreeSet<TaskId>,
    rests_until: Time,
    /// The tasks on which it has met a usage limit, and when each ends.
    limits: BTreeMap<TaskId, Time>,
}

/// How many agents of the role are running, on any host. It needs the open work.
pub fn running_as(view: View<'_>, role: &Role) -> usize {
    view.tasks().flat_map(Task::running_agents).filter(|run| run.start.role == *role).count()
}

impl Fortunes {
    fn is_rested(&self, view: View<'_>) -> bool {
        view.has_passed(self.limits.values().copied().fold(self.rests_until, Time::max))
    }

    fn note(&mut self, view: View<'_>, task: &Task, run: &AgentRun) {
        let Some(exit) = &run.exit else { return };
        if let Some(end) = limit_ends(view, task, run) {
            let known = self.limits.entry(task.id().clone()).or_default();
            *known = end.max(*known);
        }
        if exit.id <= self.last_exit {
            return;
        }
        self.last_exit = exit.id;
        if !exit.ending.is_setback() && exit.ending != Ending::TurnFailed {
            self.set_back_on.clear();
        } else if self.set_back_on.insert(task.id().clone()) && self.set_back_on.len() >= TASKS_BEFORE_THE_ROLE_RESTS {
            let failures = self.set_back_on.len() + 1 - TASKS_BEFORE_THE_ROLE_RESTS;
            self.rests_until = self.rests_until.max(rest_after(failures, exit.created_at, None));
        }
    }
}

impl StartQueue {
    pub fn update(&mut self, view: View<'_>, id: &TaskId) {
        let since = self.due.remove(id).map_or(view.now, |(since, _)| since);
        self.running.remove(id);
        self.roles.values_mut().for_each(|fortunes| _ = fortunes.limits.remove(id));
        let Some(task) = view.find_task(id) else { return };
        let errands = due_errands(view, task);
        self.due.extend((!errands.is_empty()).then(|| (id.clone(), (since, errands))));
        self.running.extend(task.running_agents().next().map(|_| id.clone()));
        for run in newest_runs(task) {
            self.roles.entry(run.start.role.clone()).or_default().note(view, task, run);
        }
    }

    pub fn running<'a>(&self, view: View<'a>) -> impl Iterator<Item = (&'a Task, &'a AgentRun)> {
        let tasks = self.running.iter().filter_map(move |id| view.find_task(id));
        tasks.flat_map(|task| task.running_agents().map(move |run| (task, run)))
    }

    pub fn due(&self) -> impl Iterator<Item = &Errand> {
        self.due.values().flat_map(|(_, errands)| errands)
    }

    /// The errand to start an agent for now, among those that are `wanted`. `most` gives a role's limit.
    ///
    /// Work under way goes before new work. A task that several roles could take goes to one that has not failed at it,
    /// and then to the least busy.
    pub fn next(
        &self,
        view: View<'_>,
        most: impl Fn(&Role) -> usize,
        wanted: impl Fn(&Errand) -> bool,
    ) -> Option<&Errand> {
        let mut busy = BTreeMap::<&Role, usize>::new();
        self.running(view).for_each(|(_, run)| *busy.entry(&run.start.role).or_default() += 1);
        let busy = |role: &Role| busy.get(role).copied().unwrap_or(0);
        let has_room = |role: &&Role| {
            busy(role) < most(role) && self.roles.get(*role).is_none_or(|fortunes| fortunes.is_rested(view))
        };
        let free: Vec<_> = view.config.roles.iter().map(|entry| &entry.name).filter(has_room).collect();
        if free.is_empty() {
            return None;
        }
        let due = self.due.values().flat_map(|(since, errands)| errands.iter().map(move |errand| (*since, errand)));
        let open = due.filter(|(since, errand)| {
            free.contains(&&errand.role)
                && (view.has_passed(*since + HEAD_START) || !has_a_listener(view, errand))
                && wanted(errand)
        });
        let ranked = open.filter_map(|(_, errand)| {
            let task = view.find_task(&errand.task)?;
            let tried = task.runs.iter().filter(|run| run.start.role == errand.role && run.start.duty == Duty::Author);
            let is_new_work = errand.is_ready_work() && task.runs.is_empty();
            Some(((is_new_work, task.rank(), tried.count(), busy(&errand.role)), errand))
        });
        ranked.min_by(|(one, _), (other, _)| one.cmp(other)).map(|(_, errand)| errand)
    }
}

/// Whether an agent that someone else started is free to take it.
fn has_a_listener(view: View<'_>, errand: &Errand) -> bool {
    let Some(ready) = errand.news().find(|news| news.is_ready_work()) else {
        return errand.wakes.iter().any(|wake| is_being_pulled(view, wake));
    };
    let can_hear = |party: &Party, until| {
        !view.has_passed(until) || matches!(party, Party::Session(_)) && own_address(view, party).is_some()
    };
    let plays_a_fitting_role =
        |role: &Role| view.find_task(&errand.task).is_some_and(|task| view.config.hands_to(task, role));
    view.parks_near([]).any(|(party, park)| {
        let taker = Taker { party, park };
        park.role.as_ref().is_none_or(plays_a_fitting_role)
            && can_hear(party, park.listening_until)
            && taker.takes_work(view)
            && taker.standing(view, ready) == Standing::Open
    })
}
