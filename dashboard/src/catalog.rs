//! Finds tasks for a visitor, finished ones too, without ever leaving the link's scope.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::ControlFlow;

use fairway_model::tasks::TaskRecord;
use fairway_model::{Error, ErrorKind, Result, Role, Status, Subject, TaskId};
use fairway_state::Task;
use fairway_store::{Reader, Scope, TaskFilter};

use crate::access::{Audience, Lens, Visit};

/// How many tasks' histories are held at once while all of them are read.
const SLICE: usize = 500;

/// Every task that a scoped link covers.
pub fn members(audience: &Audience, reader: &mut Reader) -> Result<Option<BTreeSet<TaskId>>> {
    let Audience::Part { tasks, tracks } = audience else { return Ok(None) };
    let mut members = BTreeSet::new();
    for id in tracks {
        let mut world = reader.snapshot(Scope::Subjects(vec![id.into()]), None)?.world;
        members.extend(world.tracks.remove(id).map(|track| track.tasks).unwrap_or_default());
        members.extend(reader.tasks_naming_track(id)?);
    }
    members.extend(reader.descendants_of(&members)?);
    Ok(Some(&members | tasks))
}

/// Whether the task is of this role, or held by it.
pub fn is_of(task: &TaskRecord, role: &Role) -> bool {
    task.role == *role || task.owner == *role
}

impl Visit {
    /// Whether the task is unfinished, so that the picture has all that concerns it.
    pub fn holds(&self, id: &TaskId) -> bool {
        let view = self.picture.view();
        view.task(id).is_ok_and(|task| !view.is_finished(task))
    }

    /// Runs `read` on one task. Outside a link's scope, a task that exists looks the same as one that does not.
    pub fn with_task<T>(&self, typed: &str, read: impl FnOnce(Lens<'_>, &Task) -> Result<T>) -> Result<T> {
        let missing = || Error::not_found("there is no such task");
        let id: TaskId = typed.parse().map_err(|_| missing())?;
        let within = |lens: Lens<'_>| if lens.sees(&id) { read(lens, lens.view.task(&id)?) } else { Err(missing()) };
        if self.holds(&id) {
            return within(self.lens());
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

    /// The first `limit` tasks in `statuses` that are `wanted`, the last to change first. None that lacks one of
    /// `words` may be wanted.
    pub fn latest(
        &self,
        statuses: &[Status],
        words: &[String],
        limit: usize,
        wanted: impl Fn(&TaskRecord) -> bool,
    ) -> Result<Vec<TaskRecord>> {
        let of_status = |reader: &mut Reader, status| -> Result<_> {
            let mut reach = limit;
            loop {
                let (mut found, mut read) = (Vec::new(), 0);
                reader.each_latest_task(status, words, reach, &mut |record| {
                    read += 1;
                    found.extend((found.len() < limit && wanted(&record)).then_some(record));
                })?;
                if found.len() == limit || read < reach {
                    return Ok(found);
                }
                reach = reach.saturating_mul(8);
            }
        };
        let mut records = match self.audience.is_scoped() {
            _ if statuses.is_empty() => Vec::new(),
            true => self.records(&TaskFilter { statuses: statuses.into(), ..TaskFilter::default() }, &wanted)?,
            false => self.archive(|reader| {
                let mut records = Vec::new();
                for status in statuses {
                    records.append(&mut of_status(reader, status)?);
                }
                Ok(records)
            })?,
        };
        records.sort_by_key(|record| Reverse(record.updated_at));
        records.truncate(limit);
        Ok(records)
    }

    /// Newest first.
    pub fn recently_finished(&self, limit: usize) -> Result<Vec<TaskRecord>> {
        match self.audience.is_scoped() {
            true => self.latest(&self.picture.project.config.states.terminal, &[], limit, |_| true),
            false => self.archive(|reader| reader.recently_finished(limit)),
        }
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
