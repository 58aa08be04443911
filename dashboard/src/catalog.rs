//! Finds tasks for a visitor, finished ones too, without ever leaving the link's scope.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::ops::ControlFlow;
use std::sync::Arc;

use fairway_model::tasks::TaskRecord;
use fairway_model::text::words::Search;
use fairway_model::{Error, ErrorKind, Result, Status, Subject, TaskId, Time, TrackId};
use fairway_queries::{find_subjects, members_of_track};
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
        members.extend(members_of_track(reader, id)?.unwrap_or_default());
    }
    Ok(Some(&members | tasks))
}

/// For a list that is held whole, and shows none of that.
pub fn without_long_text(mut task: TaskRecord) -> TaskRecord {
    let definition = Arc::make_mut(&mut task.definition);
    (definition.notes, definition.acceptance_checks) = Default::default();
    task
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

    pub fn records_in_order<'i>(&self, ids: impl Iterator<Item = &'i TaskId> + Clone) -> Result<Vec<TaskRecord>> {
        let records = self.archive(|reader| reader.records_of(ids.clone()))?;
        let mut records: HashMap<_, _> = records.into_iter().map(|task| (task.id.clone(), task)).collect();
        Ok(ids.filter_map(|id| records.remove(id)).collect())
    }

    /// The first `limit` tasks in `statuses` that are `wanted`, the last to change first.
    pub fn latest(
        &self,
        statuses: &[Status],
        limit: usize,
        wanted: impl Fn(&TaskRecord) -> bool,
    ) -> Result<Vec<TaskRecord>> {
        let of_status = |reader: &mut Reader, status| -> Result<_> {
            let mut reach = limit;
            loop {
                let (mut found, mut read) = (Vec::new(), 0);
                reader.each_latest_task(status, Time::from_millis(i64::MIN), reach, &mut |record| {
                    read += 1;
                    found.extend((found.len() < limit && wanted(&record)).then(|| without_long_text(record)));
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

    /// The best `limit` tasks in `statuses` that have the `typed` words and are `wanted`, and the tracks among them.
    pub fn search(
        &self,
        typed: &str,
        statuses: &[Status],
        limit: usize,
        wanted: impl Fn(&TaskRecord) -> bool,
    ) -> Result<(Vec<TaskRecord>, Vec<TrackId>)> {
        let (search, lens, mut reach): (Search, _, _) = (typed.parse()?, self.lens(), limit);
        let members = self.archive(|reader| members(&self.audience, reader))?;
        // A link must not learn, from a match, of a word that it is not shown.
        let is_shown = |task: &TaskRecord| {
            let texts = [&task.title].into_iter().chain(&task.notes).chain(&task.acceptance_checks).chain(&task.tags);
            let shown = || format!("{} {}", task.id, fairway_model::text::joined(texts.map(|it| lens.typed(it)), " "));
            lens.is_local() || search.matches(&shown())
        };
        loop {
            let found = self.archive(|reader| find_subjects(reader, typed, statuses, reach))?;
            let ids = found.iter().filter_map(Subject::task_id);
            let ids: Vec<_> = ids.filter(|&id| members.as_ref().is_none_or(|it| it.contains(id))).collect();
            let mut tasks = Vec::new();
            for ids in ids.chunks(SLICE) {
                let records = self.records_in_order(ids.iter().copied())?.into_iter();
                let kept = records.filter(|task| wanted(task) && is_shown(task)).take(limit - tasks.len());
                tasks.extend(kept.map(without_long_text));
            }
            if tasks.len() == limit || found.len() < reach {
                let track = |subject| if let Subject::Track(id) = subject { Some(id) } else { None };
                return Ok((tasks, found.into_iter().filter(|_| lens.is_local()).filter_map(track).collect()));
            }
            reach = reach.saturating_mul(8);
        }
    }

    /// Newest first.
    pub fn recently_finished(&self, limit: usize) -> Result<Vec<TaskRecord>> {
        match self.audience.is_scoped() {
            true => self.latest(&self.picture.project.config.states.terminal, limit, |_| true),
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
