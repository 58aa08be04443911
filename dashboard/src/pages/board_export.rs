//! The board as CSV or JSON: open tasks in the page's order, then finished ones by id.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use fairway_model::tasks::TaskRecord;
use fairway_model::{Result, Status, TaskId};
use fairway_store::TaskFilter;
use serde_json::Value;

use super::board::{ORDERS, Wanted};
use crate::access::Visit;
use crate::export::Rows;

pub const COLUMNS: [&str; 14] = [
    "id",
    "title",
    "status",
    "role",
    "owner",
    "kind",
    "priority",
    "parent_id",
    "dependencies",
    "review_domains",
    "tags",
    "created_at",
    "updated_at",
    "completed_at",
];

#[derive(Clone)]
pub struct TaskRows {
    wanted: Wanted,
    /// Written first, in this order.
    listed: Vec<TaskId>,
    written: usize,
    /// The finished tasks that are yet to be read, if any are.
    finished: Option<TaskFilter>,
    /// A task that finishes during the export is written once.
    were_open: HashSet<TaskId>,
    /// With an order chosen, these wait for the finished tasks to be sorted in.
    unsorted: Vec<TaskRecord>,
}

impl TaskRows {
    pub fn new(open: &[&TaskRecord], finished: Vec<Status>, wanted: Wanted) -> Self {
        let listed: Vec<_> = open.iter().map(|task| task.id.clone()).collect();
        let finished = (!finished.is_empty()).then(|| TaskFilter { statuses: finished, ..TaskFilter::default() });
        let were_open = listed.iter().filter(|_| finished.is_some()).cloned().collect();
        let mut rows = Self { wanted, listed, written: 0, finished, were_open, unsorted: Vec::new() };
        if rows.holds_history() {
            rows.unsorted = open.iter().copied().cloned().collect();
            rows.listed.clear();
        }
        rows
    }

    fn read_finished(&mut self, visit: &Visit, count: usize) -> Result<Option<Vec<TaskRecord>>> {
        let Some(filter) = self.finished.take() else { return Ok(None) };
        let mut slice = visit.records(&TaskFilter { limit: Some(count), ..filter.clone() }, |_| true)?;
        let after = slice.last().map(|task| task.id.clone());
        self.finished = (slice.len() == count).then_some(TaskFilter { after, ..filter });
        slice
            .retain(|task| !self.were_open.contains(&task.id) && self.wanted.fits(&visit.picture.project.config, task));
        Ok(Some(slice))
    }

    /// Only the ids are kept, and while it sorts, no long text.
    fn sort_all(&mut self, visit: &Visit) -> Result<()> {
        let mut tasks = std::mem::take(&mut self.unsorted);
        while let Some(slice) = self.read_finished(visit, 500)? {
            tasks.extend(slice.into_iter().map(|mut task| {
                let definition = Arc::make_mut(&mut task.definition);
                (definition.notes, definition.acceptance_checks) = Default::default();
                task
            }));
        }
        let mut sorted: Vec<_> = tasks.iter().collect();
        self.wanted.table.sort(&mut sorted, &ORDERS)?;
        self.listed = sorted.iter().map(|task| task.id.clone()).collect();
        Ok(())
    }

    fn read_listed(&mut self, visit: &Visit, count: usize) -> Result<Vec<TaskRecord>> {
        let ids = &self.listed[self.written..self.listed.len().min(self.written + count)];
        self.written += ids.len();
        let records = visit.archive(|reader| reader.records_of(ids))?;
        let mut records: HashMap<_, _> = records.into_iter().map(|task| (task.id.clone(), task)).collect();
        Ok(ids.iter().filter_map(|id| records.remove(id)).collect())
    }
}

impl Rows for TaskRows {
    fn next(&mut self, visit: &Visit, count: usize) -> Result<Option<Vec<Value>>> {
        if self.holds_history() {
            self.sort_all(visit)?;
        }
        let tasks = match self.written < self.listed.len() {
            true => Some(self.read_listed(visit, count)?),
            false => self.read_finished(visit, count)?,
        };
        Ok(tasks.map(|tasks| tasks.iter().map(|task| visit.lens().value(task)).collect()))
    }

    fn holds_history(&self) -> bool {
        self.finished.is_some() && !self.wanted.table.query.text("sort").is_empty()
    }
}
