//! Reads what holds tasks up, without folding any history.

use std::collections::BTreeSet;

use fairway_database::Row;
use fairway_model::tasks::Definition;
use fairway_model::{Result, Subject};
use fairway_state::World;

use crate::Reader;

impl Reader {
    /// Loads what `View::holds` needs for these tasks.
    pub fn load_holds<'t>(&mut self, world: &mut World, tasks: impl IntoIterator<Item = &'t Definition>) -> Result<()> {
        let (mut ids, mut awaited, mut parents) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
        for task in tasks {
            ids.push(&task.id);
            awaited.extend(task.dependencies.iter().cloned());
            parents.extend(task.parent_id.clone());
        }
        let mut seen = parents.clone();
        while !parents.is_empty() {
            let unknown = self.records_of(parents.iter().filter(|id| world.definition_of(id).is_none()))?;
            unknown.iter().for_each(|record| world.note_record(record));
            let above: Vec<_> = parents.iter().filter_map(|id| world.definition_of(id)).collect();
            awaited.extend(above.iter().flat_map(|task| &task.dependencies).cloned());
            parents =
                above.iter().filter_map(|task| task.parent_id.clone()).filter(|id| seen.insert(id.clone())).collect();
        }
        self.load_statuses(world, &awaited)?;
        self.load_open_children(world, ids)
    }
}

pub(crate) fn note_open_child(world: &mut World, row: &dyn Row) -> Result<()> {
    if let Subject::Task(child) = row.parsed(0)? {
        world.note_child(&row.parsed(1)?, &child);
        world.statuses.insert(child, row.parsed(2)?);
    }
    Ok(())
}
