//! The project as the fold of its own facts: its mutes, and what the day has spent.

use std::collections::BTreeMap;

use fairway_model::spending::DaySpending;
use fairway_model::{Event, Fact, Recorded, Seq, TaskId, Time};

use crate::{Mailbox, Replay};

#[derive(Debug, Clone, Default)]
pub struct ProjectState {
    /// Until when wakes are held, for one task or for all.
    pub mutes: BTreeMap<Option<TaskId>, Time>,
    /// The last day with any usage.
    pub day: Option<Recorded<DaySpending>>,
    /// Who was told of that day's budget.
    pub mailbox: Mailbox,
    muted_by: BTreeMap<Option<TaskId>, Seq>,
    mail: Vec<Seq>,
    newest: Seq,
}

impl ProjectState {
    pub fn apply(&mut self, fact: &Fact) {
        self.newest = fact.seq;
        match &fact.event {
            Event::Muted { task_id, until } => {
                if task_id.is_none() && *until <= fact.at {
                    (self.mutes, self.muted_by) = Default::default();
                }
                self.mutes.insert(task_id.clone(), *until);
                self.muted_by.insert(task_id.clone(), fact.seq);
            }
            Event::DaySpent(day) => {
                if day.spending.since == fact.seq {
                    (self.mailbox, self.mail) = Default::default();
                }
                self.day = Some(fact.recorded((**day).clone()));
            }
            Event::Usage(_) | Event::BudgetRenewed | Event::Adopted(_) => {}
            _ => {
                self.mailbox.apply(fact);
                self.mail.push(fact.seq);
            }
        }
    }

    /// With none, it has no facts.
    pub fn replay(&self) -> Option<Replay> {
        let named = self.muted_by.values().chain(&self.mail).copied().chain(self.day.as_ref().map(|day| day.id));
        (self.newest > 0).then(|| Replay::new(self.newest, named))
    }
}
