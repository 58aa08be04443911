//! The other subjects that a task's facts name.

use fairway_model::failures::FailureClass;
use fairway_model::{Event, Subject, TaskId, facts_of};

use super::Task;

impl Task {
    pub fn cited_by_advice(&self) -> impl Iterator<Item = &Subject> {
        facts_of!(self, Advice).flat_map(|advice| &advice.fact.cites)
    }

    /// The tasks that were last found to merge before this one.
    pub fn rivals(&self) -> impl Iterator<Item = &TaskId> {
        let order = facts_of!(self, MergeOrdered).next_back().filter(|_| self.completed_at.is_none());
        let seen = self.sighting().filter(|_| self.completed_at.is_none());
        let base = seen.and_then(|seen| seen.fact.stack.as_ref()?.task_id.as_ref());
        order.into_iter().flat_map(|order| &order.fact.behind).map(|rival| &rival.task_id).chain(base)
    }

    /// The id that a follow-up of this class has by convention, whoever adds it.
    pub fn conventional_follow_up(&self, class: FailureClass) -> Option<TaskId> {
        format!("{}-{}", class.template()?.id_prefix, self.id()).parse().ok()
    }

    /// The follow-ups that were applied, each with its finding's id.
    pub fn applied_follow_ups(&self) -> impl Iterator<Item = (&str, &TaskId)> {
        self.facts.iter().filter_map(|fact| match &fact.event {
            Event::FollowUpCreated(created) => Some((created.finding.as_str(), &created.task_id)),
            _ => None,
        })
    }

    /// The tasks, existing or not, whose state bears on this one's findings and live window.
    pub fn remedies(&self) -> impl Iterator<Item = TaskId> {
        let failed = self.completed_at.is_none() && self.evidence().any(|evidence| evidence.is_failure());
        let classes = FailureClass::ALL.iter().filter(move |_| failed);
        self.causal_tasks().cloned().chain(classes.filter_map(|&class| self.conventional_follow_up(class)))
    }

    /// The tasks that hold a new explanation of this one's failures: its causal reset and its follow-ups.
    pub fn causal_tasks(&self) -> impl Iterator<Item = &TaskId> {
        let follow_ups = self.applied_follow_ups().map(|(_, id)| id).filter(|&id| self.reset_task() != Some(id));
        self.reset_task().into_iter().chain(follow_ups)
    }

    pub fn reset_task(&self) -> Option<&TaskId> {
        facts_of!(self, RetryBudget).rev().find_map(|row| row.fact.reset_task.as_ref())
    }
}
