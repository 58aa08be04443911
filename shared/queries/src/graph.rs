//! The tasks that a dependency graph shows.

use std::collections::{BTreeMap, BTreeSet};

use fairway_model::tasks::TaskRecord;
use fairway_model::{Error, Result, TaskId, TrackId};
use fairway_state::World;
use fairway_store::{Reader, TaskFilter};

use crate::members_of_track;

#[derive(Debug, Clone, PartialEq)]
pub enum GraphOf {
    /// The unfinished tasks that wait for another or are waited for.
    OpenWork,
    /// The tasks below one.
    Epic(TaskId),
    Track(TrackId),
    /// The tasks within this many dependencies of one, before it and after it.
    Around(TaskId, usize),
}

#[derive(Debug, Default)]
pub struct GraphTasks {
    /// What was asked for.
    pub members: Vec<TaskRecord>,
    /// The unfinished tasks that those wait for, however far back, so that the critical path is whole.
    pub awaited: Vec<TaskRecord>,
    /// Every other task above one of either.
    pub above: Vec<TaskRecord>,
}

/// With `within`, no other task is read, nor followed.
pub fn read_graph(reader: &mut Reader, of: &GraphOf, within: Option<&BTreeSet<TaskId>>) -> Result<GraphTasks> {
    reader.consistently(|reader| {
        let mut shelf = Shelf { reader, within, records: BTreeMap::new() };
        let members = shelf.members(of)?;
        let awaited = shelf.awaited_by(&members)?;
        let mut tasks = GraphTasks::default();
        for (id, record) in shelf.records {
            match (members.contains(&id), awaited.contains(&id)) {
                (true, _) => tasks.members.push(record),
                (false, true) => tasks.awaited.push(record),
                (false, false) => tasks.above.push(record),
            }
        }
        Ok(tasks)
    })
}

/// The records that have been read so far.
struct Shelf<'r> {
    reader: &'r mut Reader,
    within: Option<&'r BTreeSet<TaskId>>,
    records: BTreeMap<TaskId, TaskRecord>,
}

impl Shelf<'_> {
    fn allows(&self, id: &TaskId) -> bool {
        self.within.is_none_or(|within| within.contains(id))
    }

    /// Reads the tasks and those above them. Returns those of `ids` that exist and are allowed.
    fn fetch(&mut self, ids: impl IntoIterator<Item = TaskId>) -> Result<BTreeSet<TaskId>> {
        let mut ids: BTreeSet<_> = ids.into_iter().collect();
        let mut wanted = ids.clone();
        while !wanted.is_empty() {
            wanted.retain(|id| self.allows(id) && !self.records.contains_key(id));
            let records = self.reader.records_of(&wanted)?;
            wanted = records.iter().filter_map(|task| task.parent_id.clone()).collect();
            self.records.extend(records.into_iter().map(|task| (task.id.clone(), task)));
        }
        ids.retain(|id| self.records.contains_key(id));
        Ok(ids)
    }

    /// A task that is not allowed looks the same as one that does not exist.
    fn require(&mut self, id: &TaskId) -> Result<BTreeSet<TaskId>> {
        Some(self.fetch([id.clone()])?).filter(|it| !it.is_empty()).ok_or(Error::not_found("there is no such task"))
    }

    fn is_open(&self, id: &TaskId) -> bool {
        self.records.get(id).is_some_and(|task| !self.reader.project.config.states.is_terminal(&task.status))
    }

    /// Its own, and those of the unfinished tasks above it.
    fn dependencies_of(&self, id: &TaskId) -> impl Iterator<Item = TaskId> {
        let parent = |task: &&TaskRecord| self.records.get(task.parent_id.as_ref().filter(|id| self.is_open(id))?);
        let lineage = std::iter::successors(self.records.get(id), parent).take(self.records.len());
        lineage.flat_map(|task| task.dependencies.iter().cloned())
    }

    fn members(&mut self, of: &GraphOf) -> Result<BTreeSet<TaskId>> {
        match of {
            GraphOf::OpenWork => self.tied_open_work(),
            GraphOf::Epic(id) => {
                self.require(id)?;
                let below = self.reader.descendants_of([id])?;
                self.fetch(below)
            }
            GraphOf::Track(id) => {
                let members = members_of_track(self.reader, id)?;
                self.fetch(members.ok_or(Error::not_found("there is no such track"))?)
            }
            GraphOf::Around(id, depth) => self.around(id, *depth),
        }
    }

    fn tied_open_work(&mut self) -> Result<BTreeSet<TaskId>> {
        let statuses = self.reader.open_statuses()?;
        if !statuses.is_empty() {
            let mut open = self.reader.task_records(&TaskFilter { statuses, ..TaskFilter::default() })?;
            open.retain(|task| self.allows(&task.id));
            self.records.extend(open.into_iter().map(|task| (task.id.clone(), task)));
        }
        let ties = self.records.values().flat_map(|task| task.references().map(move |other| [&task.id, other]));
        Ok(ties.filter(|[_, other]| self.records.contains_key(*other)).flatten().cloned().collect())
    }

    fn around(&mut self, id: &TaskId, depth: usize) -> Result<BTreeSet<TaskId>> {
        let mut members = self.require(id)?;
        let (mut before, mut after) = (members.clone(), members.clone());
        for _ in 0..depth {
            let (mut earlier, mut later) = (Vec::new(), Vec::new());
            for id in &before {
                earlier.extend(self.dependencies_of(id));
                earlier.extend(self.reader.children(id)?);
            }
            for id in &after {
                later.extend(self.records[id].held_parent().cloned());
                later.extend(self.reader.dependents(id)?);
            }
            (before, after) = (&self.fetch(earlier)? - &members, &self.fetch(later)? - &members);
            members.extend(before.iter().chain(&after).cloned());
        }
        Ok(members)
    }

    fn awaited_by(&mut self, members: &BTreeSet<TaskId>) -> Result<BTreeSet<TaskId>> {
        let (mut awaited, mut newest) = (BTreeSet::new(), members.clone());
        while !newest.is_empty() {
            let open: Vec<_> = newest.iter().filter(|id| self.is_open(id)).collect();
            let mut earlier: BTreeSet<_> = open.iter().flat_map(|id| self.dependencies_of(id)).collect();
            let mut world = World::default();
            self.reader.load_open_children(&mut world, open.iter().copied())?;
            earlier.extend(world.statuses.keys().cloned());
            newest = self.fetch(earlier)?;
            newest.retain(|id| self.is_open(id) && !members.contains(id) && awaited.insert(id.clone()));
        }
        Ok(awaited)
    }
}
