//! The plan: every action in the project, most urgent first.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use fairway_model::wakes::WatcherHealth;
use fairway_model::{Status, TaskId, Time};
use fairway_state::{Task, View};
use schemars::JsonSchema;
use serde::Serialize;

use super::ordering::{by_what_they_unblock, tasks_in_a_loop};
use super::parked::{deadlocks, parked_without_watcher};
use super::repeats::repeated_failures;
use super::{Agenda, Class, PlanAction};
use crate::failures::{FailureRouting, Finding};
use crate::liveness::SessionState;
use crate::sessions::{SessionRepair, SessionRow};
use crate::tasks::Order;
use crate::waits::Action;
use crate::wakes::muted_until;

pub const RECENTLY_DONE: usize = 10;

#[derive(Debug, Clone)]
pub struct PlanOptions {
    /// How many actions to give.
    pub limit: usize,
    /// How many of them may be ready tasks.
    pub ready_limit: usize,
    pub watcher: WatcherHealth,
    pub recently_done: Vec<TaskId>,
    /// Plan for these tasks alone, so that nothing in it tells of another.
    pub only: Option<BTreeSet<TaskId>>,
}

impl Default for PlanOptions {
    fn default() -> Self {
        Self { limit: 50, ready_limit: 10, watcher: WatcherHealth::default(), recently_done: Vec::new(), only: None }
    }
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Plan {
    /// Nothing needs a person, has failed, is stale or has drifted.
    pub ok: bool,
    pub generated_at: Time,
    pub summary: Summary,
    pub actions: Vec<PlanAction>,
    /// How many actions the limits left out.
    pub omitted: usize,
    #[serde(flatten)]
    pub tasks: TaskStanding,
    pub sessions: Vec<SessionRow>,
    pub watcher: WatcherHealth,
    /// Until when a mute holds every start and wake.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub muted_until: Option<Time>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Summary {
    pub top_classification: Option<Class>,
    pub top_reason: Option<String>,
    /// Of every action, those left out too.
    pub counts: BTreeMap<Class, usize>,
}

/// Each unfinished task is in exactly one of the first five.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct TaskStanding {
    pub stale: Vec<TaskId>,
    pub blocked: Vec<TaskId>,
    pub waiting: Vec<TaskId>,
    pub active: Vec<TaskId>,
    pub ready: Vec<TaskId>,
    /// The last few to finish.
    pub done: Vec<TaskId>,
}

/// The plan before any limit is put on it.
#[derive(Debug)]
pub struct Outline {
    pub actions: Vec<Arc<PlanAction>>,
    pub tasks: TaskStanding,
    pub sessions: Vec<SessionRow>,
    /// The open failures of unfinished tasks.
    pub failures: Vec<Finding>,
    pub muted_until: Option<Time>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Reconciliation {
    pub ok: bool,
    pub findings: Vec<PlanAction>,
    /// The sessions that are gone.
    pub sessions: Vec<SessionRepair>,
}

impl TaskStanding {
    fn place(&mut self, task: &Task, actions: &[Arc<PlanAction>]) {
        let has = |class| actions.iter().any(|action| action.classification == class);
        let someone_elses = |action: &Arc<PlanAction>| {
            action.wait.is_some() && !action.actor.is_role(&task.owner) && !action.actor.is(&task.author_party())
        };
        let list = match task.status.as_str() {
            Status::BLOCKED => &mut self.blocked,
            _ if has(Class::Stale) || has(Class::NotificationFailed) => &mut self.stale,
            _ if has(Class::Ready) => &mut self.ready,
            _ if has(Class::Waiting) || has(Class::Blocked) || actions.iter().any(someone_elses) => &mut self.waiting,
            _ => &mut self.active,
        };
        list.push(task.id().clone());
    }
}

/// It needs a world that holds the open work.
pub fn make_plan(view: View<'_>, options: &PlanOptions) -> Plan {
    outline_now(view, &options.watcher).plan(options, view.now)
}

/// For one answer, where nobody keeps an agenda.
pub fn outline_now(view: View<'_>, watcher: &WatcherHealth) -> Outline {
    outline_of(view, &Agenda::of(view), watcher)
}

/// Puts `agenda` in order, and adds what concerns several subjects.
pub fn outline_of(view: View<'_>, agenda: &Agenda, watcher: &WatcherHealth) -> Outline {
    let (mut open, mut others) = (Vec::new(), Vec::new());
    for (subject, entry) in agenda.entries().filter(|(_, entry)| !entry.actions.is_empty()) {
        match subject.task_id().and_then(|id| view.task(id).ok()).filter(|task| !view.is_finished(task)) {
            Some(task) => open.push((task, entry)),
            None => others.extend(entry.actions.iter().cloned()),
        }
    }
    let failures = FailureRouting::of(open.iter().flat_map(|(_, entry)| &entry.failures).cloned());
    open.sort_by_cached_key(|(task, _)| task.rank());
    others.sort_by_cached_key(|action| (action.task_id.clone(), action.wait.as_ref().map(|wait| wait.urgency())));

    let unwoken = agenda.entries().filter(|_| !watcher.sending).flat_map(|(_, entry)| &entry.unwoken);
    let unwatched = parked_without_watcher(&unwoken.collect::<Vec<_>>());
    let unfinished: Vec<_> = open.iter().map(|(task, _)| *task).collect();
    let order = Order::of(unfinished.iter().map(|task| &*task.definition));
    let stuck = deadlocks(view).into_iter().chain(tasks_in_a_loop(view, &order, &unfinished));
    let mut actions: Vec<_> = stuck.chain(unwatched).map(Arc::new).collect();
    let mut tasks = TaskStanding::default();
    for (task, entry) in open {
        tasks.place(task, &entry.actions);
        actions.extend(entry.actions.iter().cloned());
    }
    actions.extend(others.into_iter().chain(repeated_failures(&failures).map(Arc::new)));
    let known = || agenda.entries().filter_map(|(_, entry)| entry.session.as_deref());
    let is_open = |id: &TaskId| view.task(id).is_ok_and(|task| !view.is_finished(task));
    let is_shown = |row: &&SessionRow| row.ended_at.is_none() || row.registration.task_id.as_ref().is_some_and(is_open);
    let mut sessions: Vec<_> = known().map(|(row, _)| row).filter(is_shown).cloned().collect();
    actions.extend(known().filter_map(|(_, finding)| finding.clone()).map(Arc::new));
    sessions.sort_by_cached_key(|row| (row.state == SessionState::Complete, row.state));
    // Ready work keeps the order in which it is taken up. Within any other class, the longest wait goes first.
    actions.sort_by_cached_key(|action| {
        (action.priority, Some(action.since).filter(|_| action.classification != Class::Ready))
    });
    let ready = actions.partition_point(|action| action.classification < Class::Ready)
        ..actions.partition_point(|action| action.classification <= Class::Ready);
    by_what_they_unblock(view, &order, &mut actions[ready]);
    Outline { actions, tasks, sessions, failures: failures.findings, muted_until: muted_until(view, None) }
}

impl Outline {
    pub fn plan(&self, options: &PlanOptions, now: Time) -> Plan {
        let covered =
            |id: Option<&TaskId>| options.only.as_ref().is_none_or(|only| id.is_some_and(|id| only.contains(id)));
        let mut actions: Vec<&PlanAction> = self.actions.iter().map(Arc::as_ref).collect();
        actions.retain(|action| options.only.is_none() || covered(action.task_id.as_ref()) && !action.spans_tasks());
        let mut counts = BTreeMap::new();
        actions.iter().for_each(|action| *counts.entry(action.classification).or_default() += 1);
        let ok = ![Class::NeedsPerson, Class::NotificationFailed, Class::Stale, Class::Reconcile]
            .iter()
            .any(|class| counts.contains_key(class));
        let top = actions.first();
        let summary = Summary {
            top_classification: top.map(|action| action.classification),
            top_reason: top.map(|action| action.reason.clone()),
            counts,
        };
        let (total, mut ready) = (actions.len(), 0);
        actions.retain(|action| {
            ready += usize::from(action.classification == Class::Ready);
            action.classification != Class::Ready || ready <= options.ready_limit
        });
        let mut actions: Vec<_> = actions.into_iter().take(options.limit).cloned().collect();
        actions.iter_mut().filter_map(|action| action.wait.as_mut()).for_each(|wait| wait.last_checked_at = now);
        let TaskStanding { stale, blocked, waiting, active, ready, .. } = &self.tasks;
        let [stale, blocked, waiting, active, ready] = [stale, blocked, waiting, active, ready]
            .map(|ids| ids.iter().filter(|&id| covered(Some(id))).cloned().collect());
        Plan {
            ok,
            generated_at: now,
            summary,
            omitted: total - actions.len(),
            actions,
            tasks: TaskStanding { stale, blocked, waiting, active, ready, done: options.recently_done.clone() },
            sessions: self.sessions.iter().filter(|row| covered(row.registration.task_id.as_ref())).cloned().collect(),
            watcher: options.watcher.clone(),
            muted_until: self.muted_until,
        }
    }
}

impl PlanAction {
    /// Whether it is about several tasks, although it is filed under one.
    pub fn spans_tasks(&self) -> bool {
        matches!(self.action, Action::BreakDeadlock | Action::CreateFollowUp)
    }
}

impl Plan {
    /// The actions that are about drift between the record and the work.
    pub fn reconciliation(self, sessions: Vec<SessionRepair>) -> Reconciliation {
        let drifted = |action: &PlanAction| {
            action.classification == Class::Reconcile
                || matches!(
                    action.action,
                    Action::TakeOverClaim | Action::InspectSession | Action::BreakDeadlock | Action::StartWatcher
                )
        };
        let findings: Vec<_> = self.actions.into_iter().filter(drifted).collect();
        Reconciliation { ok: findings.is_empty() && sessions.is_empty(), findings, sessions }
    }
}
