//! Finds tasks for a visitor, finished ones too, without ever leaving the link's scope.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use fairway_shared::store::TaskFilter;
use fairway_shared::tasks::{Task, TaskRecord};
use fairway_shared::{Error, ErrorKind, Reader, Result, Scope, Subject, TaskId};

use crate::access::{Audience, Lens, Visit};

/// How many tasks' histories are held at once while all of them are read.
const SLICE: usize = 500;

/// Every task that a scoped link covers.
pub fn members(audience: &Audience, reader: &mut Reader) -> Result<Option<BTreeSet<TaskId>>> {
    match audience {
        Audience::Local | Audience::Project => Ok(None),
        Audience::Task(id) => Ok(Some([id.clone()].into())),
        Audience::Track(id) => {
            let mut world = reader.snapshot(Scope::Subjects(vec![id.into()]), None)?.world;
            let mut members = world.tracks.remove(id).map(|track| track.tasks).unwrap_or_default();
            members.extend(reader.tasks_naming_track(id)?);
            members.extend(reader.descendants_of(&members)?);
            Ok(Some(members))
        }
    }
}

impl Visit {
    /// Runs `read` on one task. Outside a link's scope, a task that exists looks the same as one that does not.
    pub fn with_task<T>(&self, typed: &str, read: impl FnOnce(Lens<'_>, &Task) -> Result<T>) -> Result<T> {
        let missing = || Error::not_found("there is no such task");
        let id: TaskId = typed.parse().map_err(|_| missing())?;
        let within = |lens: Lens<'_>| if lens.sees(&id) { read(lens, lens.view.task(&id)?) } else { Err(missing()) };
        let open = self.lens();
        if open.view.task(&id).is_ok_and(|task| !open.view.is_finished(task)) {
            return within(open);
        }
        match self.archive(|reader| reader.snapshot(Scope::Task(id.clone()), None)) {
            Err(error) if error.kind == ErrorKind::NotFound && self.audience.is_scoped() => Err(missing()),
            snapshot => self.look_at(&snapshot?, within),
        }
    }

    /// The stored tasks that `filter` and `wanted` let through, in order of id.
    pub fn records(&self, filter: &TaskFilter, wanted: impl Fn(&TaskRecord) -> bool) -> Result<Vec<TaskRecord>> {
        self.archive(|reader| {
            let mut records = Vec::new();
            match members(&self.audience, reader)? {
                None => reader.each_task(filter, &mut |record| {
                    records.extend(wanted(&record).then_some(record));
                    Ok(())
                })?,
                Some(members) => {
                    records = reader.records_of(members.iter().filter(|&id| Some(id) > filter.after.as_ref()))?;
                    records.retain(|record| {
                        (filter.statuses.is_empty() || filter.statuses.contains(&record.status)) && wanted(record)
                    });
                    records.sort_by(|a, b| a.id.cmp(&b.id));
                    records.truncate(filter.limit.unwrap_or(usize::MAX));
                }
            }
            Ok(records)
        })
    }

    /// Newest first.
    pub fn recently_finished(&self, limit: usize) -> Result<Vec<TaskRecord>> {
        if !self.audience.is_scoped() {
            return self.archive(|reader| reader.recently_finished(limit));
        }
        let mut records =
            self.records(&TaskFilter::default(), |task| self.picture.project.config.states.is_terminal(&task.status))?;
        records.sort_by_key(|record| std::cmp::Reverse(record.updated_at));
        records.truncate(limit);
        Ok(records)
    }

    /// Visits every task after `after` with its history, in order of id and in bounded memory, until `visit` breaks.
    pub fn each_history(
        &self,
        mut after: Option<TaskId>,
        mut visit: impl FnMut(Lens<'_>, &Task) -> ControlFlow<()>,
    ) -> Result<()> {
        loop {
            let slice = self.records(&TaskFilter { after, limit: Some(SLICE), ..TaskFilter::default() }, |_| true)?;
            let subjects = slice.iter().map(|record| Subject::from(&record.id)).collect();
            let snapshot = self.archive(|reader| reader.snapshot(Scope::Subjects(subjects), None))?;
            let flow = self.look_at(&snapshot, |lens| {
                slice.iter().filter_map(|record| lens.view.task(&record.id).ok()).try_for_each(|task| visit(lens, task))
            });
            if flow.is_break() || slice.len() < SLICE {
                return Ok(());
            }
            after = slice.last().map(|record| record.id.clone());
        }
    }
}
