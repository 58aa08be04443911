//! Which of a task's handbacks are still to be told.

use std::collections::BTreeSet;

use fairway_model::review::{Notification, ReviewStatus};
use fairway_model::waits::{CompletionState, Handback};
use fairway_model::{Event, Fact, Occasion, Party, Recorded, Role, Seq, WaitId, facts_of};

use super::Task;

impl Task {
    pub fn is_superseded(&self, handback: Seq) -> bool {
        self.facts.iter().any(|fact| matches!(&fact.event, Event::HandbackSuperseded(it) if it.handoff_id == handback))
    }

    /// Those that were not superseded, oldest first.
    pub fn open_handbacks(&self) -> impl Iterator<Item = Recorded<&Handback>> {
        facts_of!(self, Handback).filter(|handback| !self.is_superseded(handback.id))
    }

    /// Whether the next actor has recorded anything on the task since.
    pub fn is_taken_up(&self, handback: &Recorded<&Handback>) -> bool {
        let by_hand = |fact: &&Fact| {
            fact.seq > handback.id
                && !matches!(fact.event, Event::Wake(_) | Event::Notified(_) | Event::GitSeen(_) | Event::WaitAdded(_))
        };
        handback.from_role != handback.to_role
            && self.facts.iter().filter(by_hand).any(|fact| fact.role.as_ref() == Some(&handback.to_role))
    }

    /// Nothing shows that the next actor knows of it, or that anyone has tried to tell them.
    fn is_untold(&self, handback: &Recorded<&Handback>) -> bool {
        let key = WaitId::Handback(handback.id).key(Occasion::Ready);
        let tried = |notice: Recorded<&Notification>| {
            notice.handoff_id == Some(handback.id)
                && notice.state.review_status().is_some_and(|status| status != ReviewStatus::HandoffRecorded)
        };
        !self.mailbox.was_told(&Party::Role(handback.to_role.clone()), &key)
            && self.mailbox.acknowledged(&key).is_none()
            && !facts_of!(self, Notified).any(tried)
            && !self.is_taken_up(handback)
    }

    /// It is about what comes after the task, so closing the task does not make it old news.
    fn outlives_task(&self, handback: &Recorded<&Handback>) -> bool {
        handback.completion_state == Some(CompletionState::Done)
            || self.completed_at.is_some() && handback.id > self.status_since.seq
    }

    pub(crate) fn has_handback_to_tell(&self) -> bool {
        facts_of!(self, Handback).any(|handback| self.is_still_to_tell(&handback))
    }

    pub fn is_still_to_tell(&self, handback: &Recorded<&Handback>) -> bool {
        self.outlives_task(handback) && !self.is_superseded(handback.id) && self.is_untold(handback)
    }

    /// A warning for each role that would never hear of its handback if `closer` finished the task now.
    pub fn handbacks_lost_by_finishing(&self, closer: Option<&Role>) -> BTreeSet<String> {
        let lost = self.open_handbacks().filter(|handback| {
            Some(&handback.to_role) != closer && !self.outlives_task(handback) && self.is_untold(handback)
        });
        let warning =
            |to| format!("this cancels a handback that {to} was never told of; if it still holds, record it again");
        lost.map(|handback| warning(&handback.fact.to_role)).collect()
    }
}
