//! Loads what lies around a few subjects, for a write that needs less than a scope.

use fairway_model::{Result, Subject, TaskId};
use fairway_state::World;

use crate::Reader;
use crate::holds::note_open_child;
use crate::index::below;
use crate::load::statements;

impl Reader {
    /// These subjects and what they refer to. It leaves out the parties that bear on every subject, so their comings
    /// and goings cost a write no race.
    pub fn load_around(&mut self, world: &mut World, subjects: Vec<Subject>) -> Result<()> {
        self.load_facts(world, &subjects, None)?;
        self.load_references(world, subjects, Vec::new(), None)
    }

    pub fn load_open_children<'i>(
        &mut self,
        world: &mut World,
        ids: impl IntoIterator<Item = &'i TaskId>,
    ) -> Result<()> {
        let keys = ids.into_iter().map(below);
        self.connection.each_of(statements::open_children, keys, &mut |row| note_open_child(world, row))
    }
}
