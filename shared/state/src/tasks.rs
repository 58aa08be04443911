//! A world's tasks. A projection looks its task up many times over, so that is done by hash, and the order is kept apart.

use std::collections::BTreeMap;
use std::ops::Index;
use std::sync::Arc;

use fairway_model::TaskId;
use foldhash::HashMap;

use crate::Task;

#[derive(Debug, Clone, Default)]
pub struct Tasks {
    all: Vec<Arc<Task>>,
    places: HashMap<TaskId, usize>,
    in_order: BTreeMap<TaskId, usize>,
}

impl Tasks {
    pub fn get(&self, id: &TaskId) -> Option<&Arc<Task>> {
        self.places.get(id).map(|&place| &self.all[place])
    }

    pub(crate) fn get_mut(&mut self, id: &TaskId) -> Option<&mut Task> {
        self.places.get(id).map(|&place| Arc::make_mut(&mut self.all[place]))
    }

    pub fn contains_key(&self, id: &str) -> bool {
        self.places.contains_key(id)
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// In order.
    pub fn keys(&self) -> impl Iterator<Item = &TaskId> {
        self.in_order.keys()
    }

    /// In order of id.
    pub fn values(&self) -> impl Iterator<Item = &Arc<Task>> {
        self.in_order.values().map(|&place| &self.all[place])
    }

    /// For a task that is not here yet.
    pub(crate) fn add(&mut self, task: Arc<Task>) {
        let (id, place) = (task.id().clone(), self.all.len());
        self.places.insert(id.clone(), place);
        self.in_order.insert(id, place);
        self.all.push(task);
    }

    /// For tasks that are not here yet.
    pub(crate) fn append(&mut self, mut other: Self) {
        other.in_order.values_mut().for_each(|place| *place += self.all.len());
        self.places.extend(other.in_order.iter().map(|(id, &place)| (id.clone(), place)));
        self.in_order.append(&mut other.in_order);
        self.all.append(&mut other.all);
    }
}

impl Index<&TaskId> for Tasks {
    type Output = Arc<Task>;

    fn index(&self, id: &TaskId) -> &Arc<Task> {
        &self.all[self.places[id]]
    }
}
