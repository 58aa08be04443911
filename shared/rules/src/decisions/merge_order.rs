//! Noting which approved work has to merge before a task.

use fairway_model::git::{Content, Standing};
use fairway_model::review::{MergeOrder, Rival};
use fairway_model::{Event, Status, WaitId};
use fairway_state::{Task, View};

use crate::gates::{fully_approved, goes_before, is_rechecking, standing_order};

/// The work of a task in review that git could merge into the trunk.
pub fn unmerged_work(task: &Task) -> Option<&Content> {
    let seen = task.sighting().filter(|_| task.status.is(Status::REVIEW))?.fact;
    let could_merge = matches!(seen.standing, Some(Standing::Unmerged { .. })) && seen.conflicts_with.is_none();
    seen.content.as_ref().filter(|_| could_merge)
}

pub fn awaiting_merge<'t>(view: View<'_>, task: &'t Task) -> Option<&'t Content> {
    unmerged_work(task).filter(|_| fully_approved(view, task).is_some())
}

/// The other work in review that may touch the same files. Git has to say which of it conflicts.
pub fn possible_rivals(view: View<'_>, task: &Task) -> Vec<Rival> {
    let overlaps = |other: &Task| {
        let (ours, theirs) = (task.changed_paths(), other.changed_paths());
        ours.len().max(theirs.len()) >= fairway_model::git::PATHS_KEPT || ours.iter().any(|path| theirs.contains(path))
    };
    let others = view.tasks().filter(|other| other.id() != task.id() && overlaps(other));
    others.filter_map(|other| rival(other, false)).collect()
}

/// The work that is running its checks again. A task that has its approvals already keeps its place, and waits for no more.
pub fn rechecking_rivals(view: View<'_>, task: &Task) -> Vec<Rival> {
    let is_new = fully_approved(view, task).is_none();
    let noted = standing_order(task).map_or(&[][..], |order| &order.fact.behind);
    let others = view.tasks().filter(|other| is_new || noted.iter().any(|rival| rival.task_id == *other.id()));
    others.filter(|other| is_rechecking(view, other)).filter_map(|other| rival(other, true)).collect()
}

fn rival(task: &Task, is_rechecking: bool) -> Option<Rival> {
    Some(Rival { task_id: task.id().clone(), content: unmerged_work(task)?.clone(), is_rechecking })
}

/// `order` has all of the task's rivals, and keeps what goes first.
///
/// The end of an order is news once. So one that still holds is recorded again after each wake.
pub fn decide_merge_order(view: View<'_>, task: &Task, mut order: MergeOrder) -> Option<Event> {
    awaiting_merge(view, task).filter(|&content| *content == order.content)?;
    order.behind.retain(|rival| {
        let other = view.find_task(&rival.task_id);
        other.is_some_and(|other| awaiting_merge(view, other) == Some(&rival.content) && goes_before(view, other, task))
    });
    let last_wake = task.mailbox.last_wake(&WaitId::Approved(task.id().clone()));
    let is_new = match standing_order(task) {
        Some(last) => last.behind != order.behind || !last.behind.is_empty() && last_wake > Some(last.stamp()),
        None => !order.behind.is_empty(),
    };
    is_new.then(|| Event::MergeOrdered(order.into()))
}
