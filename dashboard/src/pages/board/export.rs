//! The board as CSV or JSON: open tasks in the page's order, then finished ones by id.

use std::collections::HashSet;

use fairway_model::tasks::TaskRecord;
use fairway_model::{Result, Status, TaskId};
use fairway_store::TaskFilter;
use serde_json::Value;

use super::{ORDERS, Wanted};
use crate::access::Visit;
use crate::catalog::without_long_text;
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
    /// A search waits for the export's turn, since it reads every task that matches.
    is_unsearched: bool,
    /// These wait for the tasks that are found, or with an order chosen, for the finished ones.
    unsorted: Vec<TaskRecord>,
}

impl TaskRows {
    pub fn new(open: &[&TaskRecord], finished: Vec<Status>, wanted: Wanted) -> Self {
        let listed: Vec<_> = open.iter().map(|task| task.id.clone()).collect();
        let finished = (!finished.is_empty()).then(|| TaskFilter { statuses: finished, ..TaskFilter::default() });
        let were_open = listed.iter().filter(|_| finished.is_some()).cloned().collect();
        let is_unsearched = wanted.table.is_search();
        let mut rows = Self { wanted, listed, written: 0, finished, were_open, is_unsearched, unsorted: Vec::new() };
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
        if std::mem::take(&mut self.is_unsearched) {
            let (found, _) = self.wanted.search(visit, usize::MAX)?;
            let ids: HashSet<_> = found.iter().map(|task| &task.id).collect();
            tasks.retain(|task| !ids.contains(&task.id));
            tasks.splice(..0, found);
        }
        while let Some(slice) = self.read_finished(visit, 500)? {
            tasks.extend(slice.into_iter().map(without_long_text));
        }
        let mut sorted: Vec<_> = tasks.iter().collect();
        self.wanted.table.sort(&mut sorted, &ORDERS)?;
        self.listed = sorted.iter().map(|task| task.id.clone()).collect();
        Ok(())
    }

    fn read_listed(&mut self, visit: &Visit, count: usize) -> Result<Vec<TaskRecord>> {
        let ids = &self.listed[self.written..self.listed.len().min(self.written + count)];
        self.written += ids.len();
        visit.records_in_order(ids.iter())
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
        self.is_unsearched || self.finished.is_some() && !self.wanted.table.query.text("sort").is_empty()
    }
}
