//! How fast work was delivered, and what the process cost.

use fairway_model::{Event, Role, Span, Status, TaskId, Time, facts_of};
use fairway_state::{Task, View};
use schemars::JsonSchema;
use serde::Serialize;

use super::idle::{IdleRow, Idleness, idle_table};
use super::outcomes::{self, facts_in, outcome_sources};
use super::period::{seconds, sum};
use super::waiting::{TaskWaits, by_domain, by_role, ratio};
use super::{Cell, DomainRow, Durations, Loop, OutcomeCount, Override, Period, Report, RoleRow, Table, WakeLatency};

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct DeliveryReport {
    #[serde(flatten)]
    pub period: Period,
    pub summary: DeliverySummary,
    pub overhead: Overhead,
    pub wake_latency: WakeLatency,
    pub review_waits_by_domain: Vec<DomainRow>,
    pub blocked_by_role: Vec<RoleRow>,
    pub idle: Vec<IdleRow>,
    pub outcome_sources: Vec<OutcomeCount>,
    pub loops: Vec<Loop>,
    pub overrides: Vec<Override>,
    /// Evenly spaced, with empty points too.
    pub series: Vec<DeliveryPoint>,
    /// Tasks that were completed or that waited, longest wait first.
    pub rows: Vec<TaskRow>,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct DeliverySummary {
    pub created_tasks: usize,
    pub completed_tasks: usize,
    pub cancelled_tasks: usize,
    pub completed_per_day: Option<f64>,
    /// From being added to being completed.
    pub lead_time: Durations,
    /// From first leaving `todo` to being completed.
    pub cycle_time: Durations,
    pub total_blocked_seconds: f64,
    pub total_review_wait_seconds: f64,
    /// Time in which work could have gone on, and nobody had picked it up.
    pub total_idle_seconds: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Overhead {
    pub review_records: usize,
    pub review_changes_requested: usize,
    pub review_usefulness_ratio: Option<f64>,
    pub handoffs: usize,
    pub notifications: usize,
    pub wakes: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct DeliveryPoint {
    pub start: Time,
    pub created: usize,
    pub completed: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct TaskRow {
    pub task_id: TaskId,
    pub title: String,
    pub role: Role,
    pub status: Status,
    pub completed_at: Option<Time>,
    pub lead_time_seconds: Option<f64>,
    pub blocked_seconds: f64,
    pub review_wait_seconds: f64,
    pub idle_seconds: f64,
}

/// When the task last finished, if it still is finished and that was in the period. An imported state delivered nothing.
pub(super) fn finished_in(task: &Task, period: Period) -> Option<Time> {
    let change = facts_of!(task, StatusChanged).next_back()?;
    (change.finished && task.completed_at.is_some() && period.contains(change.created_at)).then_some(change.created_at)
}

pub(super) fn completed_in(task: &Task, period: Period) -> Option<Time> {
    finished_in(task, period).filter(|_| !task.status.is(Status::CANCELLED))
}

fn cycle_time(task: &Task, completed: Time) -> Option<Span> {
    let start = task.transitions().into_iter().find(|change| !change.to_status.is(Status::TODO))?;
    (!start.finished).then(|| completed.since(start.created_at))
}

fn row(waits: &TaskWaits<'_>, idleness: &Idleness<'_>, period: Period) -> Option<TaskRow> {
    let (task, completed_at) = (waits.task, completed_in(waits.task, period));
    (completed_at.is_some() || !waits.blocked.is_empty() || !waits.reviews.is_empty()).then(|| TaskRow {
        task_id: task.id().clone(),
        title: task.title.clone(),
        role: task.owner.clone(),
        status: task.status.clone(),
        completed_at,
        lead_time_seconds: completed_at.map(|at| seconds(at.since(task.created_at))),
        blocked_seconds: seconds(waits.blocked_time()),
        review_wait_seconds: seconds(waits.review_time()),
        idle_seconds: seconds(idleness.of_task(task.id())),
    })
}

/// Of every task, or of those with one workstream profile.
pub fn delivery_report(view: View<'_>, period: Period, profile: Option<&str>) -> DeliveryReport {
    let wanted = |task: &&Task| {
        profile.is_none_or(|name| task.profile.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(name)))
    };
    let tasks: Vec<_> = view.tasks().filter(wanted).collect();
    let waits: Vec<_> = tasks.iter().map(|task| TaskWaits::of(task, period)).collect();
    let idleness = Idleness::of(view, &tasks, period);
    let created: Vec<_> = tasks.iter().map(|task| task.created_at).filter(|&at| period.contains(at)).collect();
    let completed: Vec<_> = tasks.iter().filter_map(|&task| Some((task, completed_in(task, period)?))).collect();

    let mut series: Vec<_> =
        period.bucket_starts().map(|start| DeliveryPoint { start, created: 0, completed: 0 }).collect();
    created.iter().for_each(|&at| series[period.bucket_of(at)].created += 1);
    completed.iter().for_each(|&(_, at)| series[period.bucket_of(at)].completed += 1);
    let days = seconds(period.until.since(period.since)) / 86_400.0;
    let summary = DeliverySummary {
        created_tasks: created.len(),
        completed_tasks: completed.len(),
        cancelled_tasks: tasks.iter().filter_map(|task| finished_in(task, period)).count() - completed.len(),
        completed_per_day: (days > 0.0).then(|| completed.len() as f64 / days),
        lead_time: completed.iter().map(|(task, at)| at.since(task.created_at)).collect(),
        cycle_time: completed.iter().filter_map(|&(task, at)| cycle_time(task, at)).collect(),
        total_blocked_seconds: seconds(sum(waits.iter().map(TaskWaits::blocked_time))),
        total_review_wait_seconds: seconds(sum(waits.iter().map(TaskWaits::review_time))),
        total_idle_seconds: seconds(idleness.total()),
    };

    let domains = by_domain(&waits, period);
    let wake_latency = WakeLatency::of(&tasks, period);
    let count = |is: fn(&Event) -> bool| {
        tasks.iter().flat_map(|task| facts_in(task, period)).filter(|fact| is(&fact.event)).count()
    };
    let review_records = domains.iter().map(|row| row.verdicts).sum();
    let review_changes_requested = domains.iter().map(|row| row.changes_requested).sum();
    let overhead = Overhead {
        review_records,
        review_changes_requested,
        review_usefulness_ratio: ratio(review_changes_requested, review_records),
        handoffs: count(|event| matches!(event, Event::Handoff(_) | Event::Handback(_))),
        notifications: count(|event| matches!(event, Event::Notified(_))),
        wakes: wake_latency.wakes,
    };

    let mut rows: Vec<_> = waits.iter().filter_map(|waits| row(waits, &idleness, period)).collect();
    rows.sort_by(|a, b| {
        (b.blocked_seconds + b.review_wait_seconds).total_cmp(&(a.blocked_seconds + a.review_wait_seconds))
    });
    DeliveryReport {
        period,
        summary,
        overhead,
        wake_latency,
        review_waits_by_domain: domains,
        blocked_by_role: by_role(&waits),
        idle: idleness.rows(),
        outcome_sources: outcome_sources(&tasks, period),
        loops: tasks.iter().flat_map(|task| outcomes::loops(task, period)).collect(),
        overrides: tasks.iter().flat_map(|task| outcomes::overrides(task, period)).collect(),
        series,
        rows,
    }
}

impl DeliveryReport {
    fn totals(&self) -> [Table; 3] {
        let (summary, overhead, latency) = (&self.summary, &self.overhead, &self.wake_latency);
        let throughput = [
            summary.created_tasks.into(),
            summary.completed_tasks.into(),
            summary.cancelled_tasks.into(),
            Cell::Seconds(summary.total_blocked_seconds),
            Cell::Seconds(summary.total_review_wait_seconds),
            Cell::Seconds(summary.total_idle_seconds),
        ];
        let times = [
            Cell::measure("lead time", summary.lead_time),
            Cell::measure("cycle time", summary.cycle_time),
            Cell::measure("news to wake", latency.news_to_wake),
            Cell::measure("wake to action", latency.wake_to_action),
        ];
        let process = [
            overhead.review_records.into(),
            overhead.review_changes_requested.into(),
            overhead.review_usefulness_ratio.map_or(Cell::Empty, Cell::Ratio),
            overhead.handoffs.into(),
            overhead.notifications.into(),
            overhead.wakes.into(),
        ];
        [
            Table::new(
                "throughput",
                ["created", "completed", "cancelled", "blocked_seconds", "review_wait_seconds", "idle_seconds"],
                [throughput],
            ),
            Table::new("times", ["measure", "count", "median_seconds", "p90_seconds"], times),
            Table::new(
                "overhead",
                ["verdicts", "changes_requested", "usefulness", "handoffs", "notifications", "wakes"],
                [process],
            ),
        ]
    }

    fn waiting(&self) -> [Table; 3] {
        let domains = self.review_waits_by_domain.iter().map(|row| {
            let [domain, count, median, p90] = Cell::measure(row.domain.as_str(), row.waiting.ended);
            let usefulness = row.usefulness_ratio.map_or(Cell::Empty, Cell::Ratio);
            [domain, count, median, p90, row.waiting.open.into(), Cell::Seconds(row.waiting.total_seconds), usefulness]
        });
        let roles = self.blocked_by_role.iter().map(|row| {
            let [role, count, median, p90] = Cell::measure(row.role.as_str(), row.waiting.ended);
            [role, count, median, p90, row.waiting.open.into(), Cell::Seconds(row.waiting.total_seconds)]
        });
        [
            Table::new(
                "review_waits",
                ["domain", "ended", "median_seconds", "p90_seconds", "open", "total_seconds", "usefulness"],
                domains,
            ),
            Table::new("blocked", ["role", "ended", "median_seconds", "p90_seconds", "open", "total_seconds"], roles),
            idle_table(&self.idle),
        ]
    }

    fn details(&self) -> [Table; 4] {
        let sources =
            self.outcome_sources.iter().map(|row| [Cell::text(row.source), row.count.into(), row.tasks.into()]);
        let loops = self.loops.iter().map(|row| {
            let what = Cell::optional(row.domain.as_ref().or(row.command_text.as_ref()));
            [Cell::text(&row.task_id), Cell::text(row.kind), row.count.into(), what]
        });
        let overrides = self.overrides.iter().map(|row| {
            [
                Cell::text(&row.task_id),
                Cell::text(&row.actor),
                Cell::text(&row.overrode),
                Cell::optional(row.reason.as_ref()),
            ]
        });
        let tasks = self.rows.iter().map(|row| {
            let (blocked, review) = (Cell::Seconds(row.blocked_seconds), Cell::Seconds(row.review_wait_seconds));
            [
                Cell::text(&row.task_id),
                Cell::text(&row.status),
                Cell::seconds(row.lead_time_seconds),
                blocked,
                review,
                Cell::Seconds(row.idle_seconds),
                Cell::text(&row.title),
            ]
        });
        [
            Table::new("outcome_sources", ["source", "count", "tasks"], sources),
            Table::new("loops", ["task", "kind", "count", "what"], loops),
            Table::new("overrides", ["task", "actor", "what", "reason"], overrides),
            Table::new(
                "tasks",
                [
                    "task",
                    "status",
                    "lead_time_seconds",
                    "blocked_seconds",
                    "review_wait_seconds",
                    "idle_seconds",
                    "title",
                ],
                tasks,
            ),
        ]
    }
}

impl Report for DeliveryReport {
    fn title(&self) -> String {
        format!("Delivery from {} to {}", self.period.since, self.period.until)
    }

    fn tables(&self) -> Vec<Table> {
        self.totals().into_iter().chain(self.waiting()).chain(self.details()).collect()
    }
}
