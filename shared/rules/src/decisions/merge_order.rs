//! Noting which approved work has to merge before a task.

use fairway_model::git::{Content, Standing};
use fairway_model::review::{MergeOrder, Rival};
use fairway_model::{Event, Status, WaitId};
use fairway_state::{Task, View};

use crate::gates::{fully_approved, goes_before, standing_order};

/// The work of an approved task that could merge into the trunk.
pub fn awaiting_merge<'t>(view: View<'_>, task: &'t Task) -> Option<&'t Content> {
    let seen = task.sighting().filter(|_| task.status.is(Status::REVIEW))?.fact;
    let could_merge = matches!(seen.standing, Some(Standing::Unmerged { .. })) && seen.conflicts_with.is_none();
    seen.content.as_ref().filter(|_| could_merge && fully_approved(view, task).is_some())
}

/// The tasks that would go before this one, and may touch the same files. Git has to say which of them conflict.
pub fn possible_rivals(view: View<'_>, task: &Task) -> Vec<Rival> {
    let overlaps = |other: &Task| {
        let (ours, theirs) = (task.changed_paths(), other.changed_paths());
        ours.len().max(theirs.len()) >= fairway_model::git::PATHS_KEPT || ours.iter().any(|path| theirs.contains(path))
    };
    let others = view.tasks().filter(|other| overlaps(other) && goes_before(view, other, task));
    others
        .filter_map(|it| Some(Rival { task_id: it.id().clone(), content: awaiting_merge(view, it)?.clone() }))
        .collect()
}

/// The end of an order is news once. So one that still holds is recorded again after each wake.
pub fn decide_merge_order(task: &Task, order: MergeOrder) -> Option<Event> {
    let last_wake = task.mailbox.last_wake(&WaitId::Approved(task.id().clone()));
    let is_new = match standing_order(task) {
        Some(last) => last.behind != order.behind || !last.behind.is_empty() && last_wake > Some(last.stamp()),
        None => !order.behind.is_empty(),
    };
    is_new.then(|| Event::MergeOrdered(order.into()))
}
