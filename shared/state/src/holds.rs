//! What keeps a task from starting and from closing: dependencies, what holds the tasks above it, and open children.

use fairway_model::tasks::Definition;
use fairway_model::{Status, TaskId, text};

use crate::View;

/// The unfinished tasks that one task waits for.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Holds<'a> {
    pub dependencies: Vec<&'a TaskId>,
    /// Each with the task above that depends on it.
    pub inherited: Vec<(&'a TaskId, &'a TaskId)>,
    /// The nearest blocked task above it. That keeps it from starting, and not from closing.
    pub blocked_above: Option<&'a TaskId>,
    pub children: Vec<&'a TaskId>,
}

impl<'a> Holds<'a> {
    pub fn is_empty(&self) -> bool {
        self.first().is_none()
    }

    pub fn first(&self) -> Option<&'a TaskId> {
        self.all().next()
    }

    /// Its own dependencies, then the inherited ones.
    pub fn awaited(&self) -> impl Iterator<Item = &'a TaskId> {
        self.dependencies.iter().copied().chain(self.inherited.iter().map(|(id, _)| *id))
    }

    pub fn all(&self) -> impl Iterator<Item = &'a TaskId> {
        self.awaited().chain(self.blocked_above).chain(self.children.iter().copied())
    }

    /// What follows the task's name, such as "depends on T-1", naming at most `most` tasks of each kind.
    pub fn describe(&self, most: usize) -> String {
        let through = |(id, above): &(&TaskId, &TaskId)| format!("{id} (as part of {above})");
        let awaited: Vec<_> =
            self.dependencies.iter().map(ToString::to_string).chain(self.inherited.iter().map(through)).collect();
        let clauses = [
            (!awaited.is_empty()).then(|| format!("depends on {}", text::abridged(&awaited, most))),
            self.blocked_above.map(|above| format!("is part of {above}, which is blocked")),
            (!self.children.is_empty()).then(|| format!("has open children: {}", text::abridged(&self.children, most))),
        ];
        text::joined(clauses.into_iter().flatten(), ", and ")
    }
}

impl<'a> View<'a> {
    /// It needs what `Reader::load_holds` reads.
    pub fn holds<'t>(&self, task: &'t Definition) -> Holds<'t>
    where
        'a: 't,
    {
        let mut holds = Holds { dependencies: self.unmet_dependencies(&task.dependencies), ..Holds::default() };
        for above in self.open_ancestors(task) {
            let is_blocked = self.status_of(&above.id).is_some_and(|status| status.is(Status::BLOCKED));
            holds.blocked_above = holds.blocked_above.or(is_blocked.then_some(&above.id));
            for id in self.unmet_dependencies(&above.dependencies) {
                if holds.awaited().all(|known| known != id) {
                    holds.inherited.push((id, &above.id));
                }
            }
        }
        holds.children = self.open_children(&task.id);
        holds
    }

    /// In the order in which a person would number them.
    pub fn open_children(&self, id: &TaskId) -> Vec<&'a TaskId> {
        let world = self.world;
        let is_still_its = |child| world.definition_of(child).is_none_or(|child| child.held_parent() == Some(id));
        // A new child counts as a change of its parent.
        let known = self.status_of(id).and(world.children.get(id)).into_iter().flatten();
        let mut open: Vec<_> = known.filter(|&child| self.is_open(child) && is_still_its(child)).collect();
        open.sort_by_key(|child| child.as_str().len());
        open
    }

    fn is_open(&self, id: &TaskId) -> bool {
        self.status_of(id).is_some_and(|status| !self.config.states.is_terminal(status))
    }

    /// A finished task waits for nothing, so it passes nothing down.
    fn open_ancestors(&self, task: &Definition) -> impl Iterator<Item = &'a Definition> + use<'a> {
        let view = *self;
        let parent = move |task: &Definition| {
            task.parent_id.as_ref().filter(|id| view.is_open(id)).and_then(|id| view.world.definition_of(id))
        };
        let known = self.world.tasks.len() + self.world.definitions.len();
        std::iter::successors(parent(task), move |task| parent(task)).take(known)
    }
}
