//! Tokens and estimated cost, grouped. A sum holds what is known, beside a count of the records that it lacks.

use std::collections::BTreeMap;

use fairway_model::usage::Usage;
use fairway_model::{TaskId, Time, facts_of, vocabulary};
use fairway_state::{Task, View};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Cell, Period, Report, Table};
use crate::usage::estimated_cost;

const UNKNOWN: &str = "unknown";
/// No id has a space in it.
pub const NO_TASK: &str = "no task";

vocabulary! {
    pub enum Dimension("grouping") {
        Task = "task",
        Role = "role",
        Model = "model",
        Provider = "provider",
        /// The task's parent.
        Epic = "epic",
        Kind = "kind",
        Phase = "phase",
        Day = "day",
    }
}

impl Dimension {
    pub const USUAL: &[Self] = &[Self::Task, Self::Role, Self::Model];

    fn key(self, task: Option<&Task>, usage: &Usage, at: Time) -> String {
        let provider = || usage.provider.to_lowercase();
        let of_task = |name: fn(&Task) -> &str| task.map_or(NO_TASK, name).to_owned();
        match self {
            Self::Task => of_task(|task| task.id().as_str()),
            Self::Role => usage.role.as_ref().map_or_else(|| of_task(|task| task.owner.as_str()), ToString::to_string),
            Self::Model => format!("{}/{}", provider(), usage.model.as_deref().unwrap_or(UNKNOWN).to_lowercase()),
            Self::Provider => provider(),
            Self::Epic => of_task(|task| task.parent_id.as_ref().unwrap_or(task.id()).as_str()),
            Self::Kind => of_task(|task| &task.kind),
            Self::Phase => usage.phase.as_deref().unwrap_or(UNKNOWN).into(),
            Self::Day => at.utc().date_naive().to_string(),
        }
    }
}

/// A figure is `null` when no record gives it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, JsonSchema)]
pub struct UsageTotals {
    pub records: usize,
    /// The sum of the next three.
    pub input_tokens: Option<u64>,
    pub uncached_input_tokens: Option<u64>,
    /// Read from a cache.
    pub cached_input_tokens: Option<u64>,
    pub cache_write_input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub total_tokens: Option<u64>,
    pub estimated_cost: Option<f64>,
    /// Records that `total_tokens` lacks.
    pub uncounted_records: usize,
    /// Records that `estimated_cost` lacks.
    pub unpriced_records: usize,
}

impl UsageTotals {
    pub(super) const COLUMNS: [&'static str; 10] = [
        "name",
        "records",
        "input",
        "cached",
        "cache_writes",
        "output",
        "tokens",
        "uncounted",
        "estimated_cost",
        "unpriced",
    ];

    pub(super) fn add(&mut self, usage: &Usage, cost: Option<f64>) {
        let plus = |sum: Option<u64>, tokens: Option<u64>| {
            tokens.map(|tokens| tokens.saturating_add(sum.unwrap_or(0))).or(sum)
        };
        self.records += 1;
        self.input_tokens = plus(self.input_tokens, usage.input());
        self.cached_input_tokens = plus(self.cached_input_tokens, usage.cached());
        self.cache_write_input_tokens = plus(self.cache_write_input_tokens, usage.cache_write_input_tokens);
        self.uncached_input_tokens = plus(self.uncached_input_tokens, usage.uncached());
        self.output_tokens = plus(self.output_tokens, usage.output());
        self.total_tokens = plus(self.total_tokens, usage.total());
        // Rounded far below any coin, so that sums of decimal prices print as they would on paper.
        let total = cost.map(|cost| ((cost + self.estimated_cost.unwrap_or(0.0)) * 1e10).round() / 1e10);
        self.estimated_cost = total.or(self.estimated_cost);
        self.uncounted_records += usize::from(usage.total().is_none());
        self.unpriced_records += usize::from(cost.is_none());
    }

    pub(super) fn cells(&self, key: &str) -> [Cell; 10] {
        let tokens = |tokens: Option<u64>| tokens.map_or(Cell::Unknown, Cell::Count);
        [
            Cell::text(key),
            self.records.into(),
            tokens(self.input_tokens),
            tokens(self.cached_input_tokens),
            tokens(self.cache_write_input_tokens),
            tokens(self.output_tokens),
            tokens(self.total_tokens),
            self.uncounted_records.into(),
            self.estimated_cost.map_or(Cell::Unknown, Cell::Money),
            self.unpriced_records.into(),
        ]
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct UsageRow {
    pub key: String,
    #[serde(flatten)]
    pub totals: UsageTotals,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct UsagePoint {
    pub start: Time,
    #[serde(flatten)]
    pub totals: UsageTotals,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct UsageReport {
    #[serde(flatten)]
    pub period: Period,
    pub total: UsageTotals,
    /// Most tokens first, and days in order.
    pub by: BTreeMap<Dimension, Vec<UsageRow>>,
    /// Evenly spaced, with empty points too.
    pub series: Vec<UsagePoint>,
}

/// Of one task, or with none, of every task and of the usage that belongs to no task.
pub fn usage_report(view: View<'_>, only: Option<&TaskId>, period: Period, by: &[Dimension]) -> UsageReport {
    let mut total = UsageTotals::default();
    let mut series: Vec<_> = period.bucket_starts().map(|start| UsagePoint { start, totals: total.clone() }).collect();
    let mut groups: BTreeMap<_, _> =
        by.iter().map(|&dimension| (dimension, BTreeMap::<_, UsageTotals>::new())).collect();
    let tasks = view.tasks().filter(|task| only.is_none_or(|id| id == task.id()));
    let of_tasks = tasks.flat_map(|task| facts_of!(task, Usage).map(move |usage| (Some(task), usage)));
    let of_no_task = view.usage_of_no_task().filter(|_| only.is_none()).map(|usage| (None, usage));
    for (task, usage) in of_tasks.chain(of_no_task).filter(|(_, usage)| period.contains(usage.created_at)) {
        let cost = estimated_cost(&usage, view.config);
        total.add(usage.fact, cost);
        series[period.bucket_of(usage.created_at)].totals.add(usage.fact, cost);
        for (dimension, rows) in &mut groups {
            rows.entry(dimension.key(task, usage.fact, usage.created_at)).or_default().add(usage.fact, cost);
        }
    }
    let by = groups.into_iter().map(|(dimension, rows)| {
        let mut rows: Vec<_> = rows.into_iter().map(|(key, totals)| UsageRow { key, totals }).collect();
        if dimension != Dimension::Day {
            rows.sort_by_key(|row| std::cmp::Reverse(row.totals.total_tokens));
        }
        (dimension, rows)
    });
    UsageReport { period, total, by: by.collect(), series }
}

impl Report for UsageReport {
    fn title(&self) -> String {
        format!("Usage from {} to {}", self.period.since, self.period.until)
    }

    fn tables(&self) -> Vec<Table> {
        let columns = UsageTotals::COLUMNS;
        let total = Table::new("total", columns, (self.total.records > 0).then(|| self.total.cells("all")));
        let groups = self.by.iter().map(|(dimension, rows)| {
            Table::new(dimension.as_str(), columns, rows.iter().map(|row| row.totals.cells(&row.key)))
        });
        [total].into_iter().chain(groups).collect()
    }
}
