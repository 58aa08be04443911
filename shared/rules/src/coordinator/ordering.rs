//! What the order among tasks adds to the plan.

use std::cmp::Reverse;
use std::sync::Arc;

use fairway_model::{NextStep, Role, text};
use fairway_state::{Task, View};

use super::{Class, PlanAction};
use crate::tasks::{MOST_COUNTED, Order};
use crate::waits::Action;

/// Puts `ready` in the order in which to take it up, and says of each task how much it unblocks.
pub(super) fn by_what_they_unblock<'a>(view: View<'a>, order: &Order<'a>, ready: &mut [Arc<PlanAction>]) {
    let task_of = |action: &PlanAction| action.task_id.as_ref().and_then(|id| view.find_task(id));
    let mut weighed = Vec::new();
    for action in ready.iter() {
        let (task, mut action) = (task_of(action), action.clone());
        let count = task.map_or(0, |task| order.unblocked_by(task.id()));
        if count > 0 {
            let at_least = if count == MOST_COUNTED { "at least " } else { "" };
            Arc::make_mut(&mut action).reason += &format!("; it unblocks {at_least}{}", text::counted(count, "task"));
        }
        let ranks = task.map(|task| [task.priority, task.sequence].map(|rank| rank.unwrap_or(i64::MAX)));
        weighed.push(((ranks, Reverse(count)), action));
    }
    weighed.sort_by_key(|(weight, _)| *weight);
    ready.iter_mut().zip(weighed).for_each(|(place, (_, action))| *place = action);
}

/// An edit cannot make such a loop, but an import, a reopened task or an older Fairway can.
pub(super) fn tasks_in_a_loop<'a>(view: View<'a>, order: &Order<'a>, open: &[&'a Task]) -> Option<PlanAction> {
    let cycle = order.deadlock(open.iter().map(|task| task.id()))?;
    let first = view.find_task(cycle[0])?;
    let reason = format!(
        "these tasks wait on each other, so remove one of their parents or dependencies: {}",
        text::joined(&cycle, " -> ")
    );
    let (since, step) = (first.updated_at, NextStep::Update(first.id().clone()));
    Some(
        PlanAction::new(Class::NeedsPerson, Action::BreakDeadlock, Role::coordinator(), since, reason, step)
            .on(first.id()),
    )
}
