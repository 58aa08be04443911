//! The order that dependencies and parents impose on unfinished tasks.

use std::collections::{HashMap, HashSet};

use fairway_model::TaskId;
use fairway_model::tasks::Definition;

use super::find_cycle;

/// Counting stops here, so that a long backlog is not walked once for each ready task.
pub const MOST_COUNTED: usize = 100;

/// A parent must be free to start before its children are, and finishes after them. So each task is two points.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Point<'a> {
    Start(&'a TaskId),
    Finish(&'a TaskId),
}

/// For each point, those that have to wait for it.
pub struct Order<'a>(HashMap<Point<'a>, Vec<Point<'a>>>);

impl<'a> Order<'a> {
    /// A reference to any other task is taken to be met.
    pub fn of(unfinished: impl IntoIterator<Item = &'a Definition>) -> Self {
        let tasks: Vec<_> = unfinished.into_iter().collect();
        let named: HashSet<_> = tasks.iter().flat_map(|task| task.references()).collect();
        let tasks = tasks.into_iter().filter(|task| named.contains(&task.id) || task.references().next().is_some());
        let tasks: Vec<_> = tasks.collect();
        let open: HashSet<_> = tasks.iter().map(|task| &task.id).collect();
        let mut later = HashMap::<_, Vec<_>>::new();
        let mut order = |first, then| later.entry(first).or_default().push(then);
        for task in tasks {
            let (start, finish) = (Point::Start(&task.id), Point::Finish(&task.id));
            order(start, finish);
            task.dependencies.iter().filter(|id| open.contains(id)).for_each(|id| order(Point::Finish(id), start));
            if let Some(parent) = task.held_parent().filter(|id| open.contains(id)) {
                order(Point::Start(parent), start);
                order(finish, Point::Finish(parent));
            }
        }
        Self(later)
    }

    /// Tasks that each wait for the next, for ever, among those that wait for one of `ids`. The last is the first.
    pub fn deadlock(&self, ids: impl IntoIterator<Item = &'a TaskId>) -> Option<Vec<&'a TaskId>> {
        let starts: Vec<_> = ids.into_iter().map(Point::Start).collect();
        let cycle = find_cycle(&self.0, &starts)?;
        let mut tasks: Vec<_> = cycle.into_iter().rev().map(|(Point::Start(id) | Point::Finish(id))| id).collect();
        tasks.dedup();
        Some(tasks)
    }

    /// How many tasks cannot start until this one has finished, up to [`MOST_COUNTED`].
    pub fn unblocked_by(&self, id: &'a TaskId) -> usize {
        let (mut seen, mut next, mut count) = (HashSet::new(), vec![Point::Finish(id)], 0);
        while let Some(point) = next.pop() {
            for &later in self.0.get(&point).into_iter().flatten().filter(|&&later| seen.insert(later)) {
                count += usize::from(matches!(later, Point::Start(_)));
                if count == MOST_COUNTED {
                    return count;
                }
                next.push(later);
            }
        }
        count
    }
}
