//! Tasks under their parents, with how far each parent has come.

use std::collections::{HashMap, HashSet};

use fairway_model::tasks::TaskRecord;
use fairway_model::{Result, Status, TaskId};
use fairway_store::Reader;
use schemars::JsonSchema;
use serde::Serialize;

use crate::tasks::record_of;
use crate::{ListedTask, Listing, list_tasks, with_stops};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct TreeRow {
    #[serde(flatten)]
    pub listed: ListedTask,
    /// Zero at the top. A task comes straight before those below it.
    pub depth: usize,
    /// Of a task with children.
    pub progress: Option<Progress>,
}

/// Counts the tasks below one that have no children themselves, and were not cancelled.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, JsonSchema)]
pub struct Progress {
    pub done: usize,
    pub total: usize,
}

impl std::fmt::Display for Progress {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{} done", self.done, self.total)
    }
}

/// One task and all below it. Without one, the unfinished tasks and all below them, or with `all` every task.
pub fn read_tree(reader: &mut Reader, top: Option<&TaskId>, all: bool) -> Result<Vec<TreeRow>> {
    reader.consistently(|reader| {
        let statuses = if all { Vec::new() } else { vec!["open".into()] };
        let mut tasks = match top {
            Some(id) => vec![record_of(reader, id)?],
            None => list_tasks(reader, &Listing { statuses, ..Listing::default() })?,
        };
        if top.is_some() || !all {
            let known: HashSet<_> = tasks.iter().map(|task| task.id.clone()).collect();
            let below = reader.descendants_of(&known)?;
            tasks.extend(reader.records_of(below.iter().filter(|&id| !known.contains(id)))?);
        }
        tasks.sort_by_cached_key(TaskRecord::rank);
        let (depths, tasks): (Vec<_>, Vec<_>) = nested(tasks).into_iter().unzip();
        let rows = with_stops(reader, tasks)?.into_iter().zip(depths);
        let mut rows: Vec<_> = rows.map(|(listed, depth)| TreeRow { listed, depth, progress: None }).collect();
        count_progress(&mut rows, |status| reader.project.config.states.closes(status));
        Ok(rows)
    })
}

/// With none, the task has no children.
pub fn progress_of(reader: &mut Reader, id: &TaskId) -> Result<Option<Progress>> {
    if reader.children(id)?.is_empty() {
        return Ok(None);
    }
    Ok(read_tree(reader, Some(id), false)?.first().and_then(|row| row.progress))
}

/// Counted as below one parent, for tasks that may have none.
pub fn progress_among(tasks: Vec<TaskRecord>, closes: impl Fn(&Status) -> bool) -> Progress {
    let row = |(depth, task)| TreeRow { listed: ListedTask { task, stopped_by: Vec::new() }, depth, progress: None };
    count_progress(&mut nested(tasks).into_iter().map(row).collect::<Vec<_>>(), closes)
}

/// Each task with its depth, and followed by those below it. Siblings keep their order.
fn nested(tasks: Vec<TaskRecord>) -> Vec<(usize, TaskRecord)> {
    let known: HashSet<_> = tasks.iter().map(|task| task.id.clone()).collect();
    let mut children = HashMap::<_, Vec<_>>::new();
    for task in tasks.into_iter().rev() {
        children.entry(task.parent_id.clone().filter(|id| known.contains(id))).or_default().push(task);
    }
    let mut below = |id, depth| children.remove(&id).into_iter().flatten().map(move |task| (depth, task));
    let (mut next, mut rows): (Vec<_>, _) = (below(None, 0).collect(), Vec::new());
    while let Some((depth, task)) = next.pop() {
        next.extend(below(Some(task.id.clone()), depth + 1));
        rows.push((depth, task));
    }
    rows
}

/// Returns the sum of those at the top.
fn count_progress(rows: &mut [TreeRow], closes: impl Fn(&Status) -> bool) -> Progress {
    let (mut counted, mut top) = (HashMap::<TaskId, Progress>::new(), Progress::default());
    for row in rows.iter_mut().rev() {
        let task = &row.listed.task;
        row.progress = counted.remove(&task.id);
        let own = Progress { done: closes(&task.status).into(), total: (!task.status.is(Status::CANCELLED)).into() };
        let part = row.progress.filter(|it| it.total > 0).unwrap_or(own);
        let parent = task.parent_id.as_ref().filter(|_| row.depth > 0);
        let sum = parent.map_or(&mut top, |parent| counted.entry(parent.clone()).or_default());
        (sum.done, sum.total) = (sum.done + part.done, sum.total + part.total);
    }
    top
}
