//! The plan: every action in the project, most urgent first.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::{Class, PlanAction};
use crate::sessions::{SessionRepair, SessionRow, SessionState};
use crate::store::WatcherHealth;
use crate::tasks::Task;
use crate::waits::{Action, WaitFilter};
use crate::{Reader, Result, Scope, Status, TaskId, Time, View};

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

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Reconciliation {
    pub ok: bool,
    pub findings: Vec<PlanAction>,
    /// The sessions that are gone.
    pub sessions: Vec<SessionRepair>,
}

impl TaskStanding {
    fn place(&mut self, task: &Task, actions: &[PlanAction]) {
        let has = |class| actions.iter().any(|action| action.classification == class);
        let someone_elses = |action: &PlanAction| {
            action.wait.is_some() && action.actor != task.owner.as_str() && action.actor != task.author_party().name()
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

impl View<'_> {
    /// It needs a world that holds the open work.
    pub fn plan(&self, options: &PlanOptions) -> Plan {
        let mut by_task: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for wait in self.list_waits(&WaitFilter::default()) {
            by_task.entry(wait.task_id.clone()).or_default().push(PlanAction::from(wait));
        }
        let covered =
            |id: Option<&TaskId>| options.only.as_ref().is_none_or(|only| id.is_some_and(|id| only.contains(id)));
        let mut open: Vec<_> = self.open_tasks().filter(|task| covered(Some(task.id()))).collect();
        open.sort_by_cached_key(|task| task.rank());
        let (mut actions, mut tasks) =
            (self.deadlocks(), TaskStanding { done: options.recently_done.clone(), ..TaskStanding::default() });
        actions.extend(self.parked_without_watcher().filter(|_| !options.watcher.sending));
        for task in open {
            let mut own = by_task.remove(&Some(task.id().clone())).unwrap_or_default();
            self.add_own_actions(task, &mut own);
            tasks.place(task, &own);
            actions.append(&mut own);
        }
        actions.extend(by_task.into_values().flatten().chain(self.repeated_failures()));
        let mut sessions = self.session_rows(true);
        sessions.retain(|row| {
            row.ended_at.is_none()
                || row
                    .registration
                    .task_id
                    .as_ref()
                    .and_then(|id| self.task(id).ok())
                    .is_some_and(|task| !self.is_finished(task))
        });
        actions
            .extend(sessions.iter().filter(|row| row.ended_at.is_none()).filter_map(|row| self.session_finding(row)));
        sessions.retain(|row| covered(row.registration.task_id.as_ref()));
        actions.retain(|action| options.only.is_none() || covered(action.task_id.as_ref()) && !action.spans_tasks());
        sessions.sort_by_key(|row| (row.state == SessionState::Complete, row.state));
        // Ready work keeps the order in which it is taken up. Within any other class, the longest wait goes first.
        actions.sort_by_key(|action| {
            (action.priority, Some(action.since).filter(|_| action.classification != Class::Ready))
        });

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
        actions.truncate(options.limit);
        Plan {
            ok,
            generated_at: self.now,
            summary,
            omitted: total - actions.len(),
            actions,
            tasks,
            sessions,
            watcher: options.watcher.clone(),
        }
    }
}

impl Reader {
    /// Fills in what the plan needs besides the log: the watcher's health, and the last tasks to finish.
    pub fn plan_options(&mut self, options: PlanOptions, at: Option<Time>) -> Result<PlanOptions> {
        let done =
            self.recently_finished(RECENTLY_DONE)?.into_iter().filter(|task| at.is_none_or(|at| task.updated_at <= at));
        Ok(PlanOptions {
            watcher: self.watcher_health()?,
            recently_done: done.map(|task| task.id.clone()).collect(),
            ..options
        })
    }

    pub fn plan(&mut self, options: PlanOptions, at: Option<Time>) -> Result<Plan> {
        self.consistently(|reader| {
            let options = reader.plan_options(options, at)?;
            Ok(reader.snapshot(Scope::Open, at)?.view().plan(&options))
        })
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
