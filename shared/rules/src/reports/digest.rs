//! What happened while nobody was looking, and what waits for a person now.

use std::collections::HashMap;

use fairway_model::{Role, Status, TaskId, Time, text};
use fairway_state::{Task, View};
use schemars::JsonSchema;
use serde::Serialize;

use super::delivery::{completed_in, finished_in};
use super::failures::failures;
use super::idle::{Idleness, idle_table};
use super::period::seconds;
use super::{Cell, Dimension, FailureRow, IdleRow, Period, Report, Table, UsageRow, UsageTotals, usage_report};
use crate::budget::{BudgetRow, day_budget};
use crate::coordinator::{Class, Outline, PlanAction};
use crate::waits::Action;

/// Long enough for a night.
pub const DIGEST_PERIOD: &str = "12h";

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Digest {
    #[serde(flatten)]
    pub period: Period,
    /// What no agent will move on, however old it is. Most urgent first.
    pub waiting_for_you: Vec<PlanAction>,
    /// Oldest first.
    pub landed: Vec<LandedRow>,
    /// Completed with no change to any file. Oldest first.
    pub unchanged: Vec<LandedRow>,
    pub cancelled: Vec<TaskId>,
    pub failed: Vec<FailureRow>,
    pub open: OpenWork,
    pub cost: DigestCost,
    /// Summed over tasks, so it can be longer than the period.
    pub total_idle_seconds: f64,
    pub idle: Vec<IdleRow>,
}

/// A task that was completed in the period, or whose work reached the trunk then.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct LandedRow {
    pub task_id: TaskId,
    pub title: String,
    pub role: Role,
    pub status: Status,
    pub at: Time,
    /// Git has shown its work on the trunk.
    pub on_trunk: bool,
    #[serde(skip)]
    is_unchanged: bool,
    /// The domains that approved it.
    pub approved_by: Vec<String>,
    /// The gates that `--force` overrode as it closed.
    pub overridden: Vec<String>,
    /// In the period.
    pub total_tokens: Option<u64>,
    /// Null if any of its usage has no price.
    pub estimated_cost: Option<f64>,
}

/// How many unfinished tasks there are, as the plan sorts them.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct OpenWork {
    pub active: usize,
    pub waiting: usize,
    pub ready: usize,
    pub blocked: usize,
    pub stale: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct DigestCost {
    pub total: UsageTotals,
    /// Most tokens first, as in the other two.
    pub by_task: Vec<UsageRow>,
    pub by_role: Vec<UsageRow>,
    pub by_model: Vec<UsageRow>,
    pub day_budget: Option<BudgetRow>,
}

/// `outline` is the plan at the period's end. With a `role`, what is that role's turn waits for the reader too.
pub fn digest(view: View<'_>, period: Period, outline: &Outline, role: Option<&Role>) -> Digest {
    let tasks: Vec<_> = view.tasks().collect();
    let mut usage = usage_report(view, None, period, Dimension::USUAL);
    let [by_task, by_role, by_model] =
        [Dimension::Task, Dimension::Role, Dimension::Model].map(|by| usage.by.remove(&by).unwrap_or_default());
    let used: HashMap<_, _> = by_task.iter().map(|row| (row.key.as_str(), &row.totals)).collect();
    let landed = tasks.iter().filter_map(|task| landed_row(task, period, used.get(task.id().as_str()).copied()));
    let mut landed: Vec<_> = landed.collect();
    landed.sort_by_key(|row| row.at);
    let (unchanged, landed) = landed.into_iter().partition(|row| row.is_unchanged);
    let is_cancelled = |task: &&&Task| task.status.is(Status::CANCELLED) && finished_in(task, period).is_some();
    let (idleness, open) = (Idleness::of(view, &tasks, period), &outline.tasks);
    let yours = outline.actions.iter().filter(|action| waits_for_reader(action, role));
    Digest {
        period,
        waiting_for_you: yours.map(|action| PlanAction::clone(action)).collect(),
        landed,
        unchanged,
        cancelled: tasks.iter().filter(is_cancelled).map(|task| task.id().clone()).collect(),
        failed: failures(view, period),
        open: OpenWork {
            active: open.active.len(),
            waiting: open.waiting.len(),
            ready: open.ready.len(),
            blocked: open.blocked.len(),
            stale: open.stale.len(),
        },
        cost: DigestCost { total: usage.total, by_task, by_role, by_model, day_budget: day_budget(view) },
        total_idle_seconds: seconds(idleness.total()),
        idle: idleness.rows(),
    }
}

fn waits_for_reader(action: &PlanAction, role: Option<&Role>) -> bool {
    let is_a_turn = match action.classification {
        Class::Actionable | Class::Reconcile => true,
        class => class == Class::Waiting && action.action == Action::AwaitReview,
    };
    action.halt().is_some() || is_a_turn && role.is_some_and(|role| action.actor.is_role(role))
}

fn landed_row(task: &Task, period: Period, used: Option<&UsageTotals>) -> Option<LandedRow> {
    let landing = task.landing().map(|landing| landing.at);
    let at = completed_in(task, period).or(landing.filter(|&at| period.contains(at)))?;
    let approvals = task.rounds.iter().filter(|(_, round)| round.approval().is_some());
    Some(LandedRow {
        task_id: task.id().clone(),
        title: task.title.clone(),
        role: task.owner.clone(),
        status: task.status.clone(),
        at,
        on_trunk: landing.is_some(),
        is_unchanged: task.shows_no_changes(),
        approved_by: approvals.map(|(domain, _)| domain.to_string()).collect(),
        overridden: task.overridden_gates().to_vec(),
        total_tokens: used.and_then(|used| used.total_tokens),
        estimated_cost: used.filter(|used| used.unpriced_records == 0).and_then(|used| used.estimated_cost),
    })
}

impl LandedRow {
    /// What stands behind its being done.
    pub fn proof(&self) -> String {
        let place = match (self.is_unchanged, self.on_trunk) {
            (true, _) => "changes no file",
            (false, true) => "on the trunk",
            (false, false) => "not seen on the trunk",
        };
        let review = match self.approved_by.is_empty() {
            true => "not reviewed".into(),
            false => format!("approved by {}", text::listed(&self.approved_by)),
        };
        format!("{place}, {review}{}", if self.overridden.is_empty() { "" } else { ", forced" })
    }
}

impl OpenWork {
    pub fn total(&self) -> usize {
        self.active + self.waiting + self.ready + self.blocked + self.stale
    }

    /// "2 active, 1 ready".
    pub fn sentence(&self) -> String {
        let counts = [self.active, self.waiting, self.ready, self.blocked, self.stale];
        let named = counts.into_iter().zip(["active", "waiting", "ready", "blocked", "stale"]);
        text::listed(named.filter(|(count, _)| *count > 0).map(|(count, name)| format!("{count} {name}")))
    }
}

impl Report for Digest {
    fn title(&self) -> String {
        format!("Digest from {} to {}", self.period.since, self.period.until)
    }

    fn tables(&self) -> Vec<Table> {
        let yours = self.waiting_for_you.iter().map(|row| {
            let step = row.suggested_command.as_ref().map(|step| step.sentence());
            [Cell::optional(row.task_id.as_ref()), Cell::text(row.since), Cell::text(&row.reason), Cell::optional(step)]
        });
        let cells = |row: &LandedRow| {
            let tokens = row.total_tokens.map_or(Cell::Unknown, Cell::Count);
            let cost = row.estimated_cost.map_or(Cell::Unknown, Cell::Money);
            [
                Cell::text(&row.task_id),
                Cell::text(&row.status),
                Cell::text(row.proof()),
                tokens,
                cost,
                Cell::text(&row.title),
            ]
        };
        let closed = |name, rows: &[LandedRow]| {
            Table::new(name, ["task", "status", "proof", "tokens", "estimated_cost", "title"], rows.iter().map(cells))
        };
        let failed = self.failed.iter().map(|row| {
            let state = Cell::text(if row.recovered { "recovered" } else { "stands" });
            [
                Cell::optional(row.task_id.as_ref()),
                Cell::text(row.kind),
                row.count.into(),
                state,
                Cell::text(&row.detail),
            ]
        });
        let total = (self.cost.total.records > 0).then(|| self.cost.total.cells("all"));
        let models = self.cost.by_model.iter().map(|row| row.totals.cells(&row.key));
        let mut tables = vec![
            Table::new("waiting_for_you", ["task", "since", "reason", "next_step"], yours),
            closed("landed", &self.landed),
            Table::new("failed", ["task", "kind", "count", "state", "detail"], failed),
            Table::new("cost", UsageTotals::COLUMNS, total.into_iter().chain(models)),
            idle_table(&self.idle),
        ];
        tables.extend((!self.unchanged.is_empty()).then(|| closed("unchanged", &self.unchanged)));
        tables
    }
}
