//! A row's step is for whoever's turn it is. This gives anyone else a step that is theirs to take.

use std::sync::Arc;

use fairway_model::wakes::NewsKind;
use fairway_model::{Caller, Domain, NextStep, Party, Role, TaskId, WaitId};
use fairway_state::{Task, View};

use super::{TaskDetail, Why};
use crate::coordinator::PlanAction;
use crate::reach::role_of;
use crate::review::route_for;
use crate::waits::{Action, ReviewWait, Turn, Wait, WaitKind, verdict_step};
use crate::wakes::News;

#[derive(Clone, Copy)]
pub struct Asker<'a> {
    pub view: View<'a>,
    pub caller: &'a Caller,
}

impl Asker<'_> {
    /// Someone who gives no role is taken to be in charge of everything, as the coordinator is.
    fn oversees(&self) -> bool {
        self.caller.role.as_ref().is_none_or(|role| *role == Role::coordinator())
    }

    fn has_turn(&self, turn: &Turn, task: Option<&Task>) -> bool {
        let Turn::Of(party) = turn else { return false };
        let is_a_colleague = self.caller.session.is_some() && self.view.live_session(party).is_some();
        *party == self.caller.party()
            || !is_a_colleague && self.caller.role.is_some() && role_of(self.view, party, task) == self.caller.role
    }

    fn is_asked_by(&self, task: &Task, domain: &Domain, action: Action) -> bool {
        let unanswered = matches!(
            action,
            Action::DeliverNotification
                | Action::RecordDeliveryProof
                | Action::AwaitReview
                | Action::NudgeReviewer
                | Action::Reroute
        );
        let is_reviewer = |role: &Role| {
            *role != task.owner && route_for(self.view, task, domain).is_some_and(|route| route.reviewer == *role)
        };
        unanswered
            && !task.has_brought_for(self.caller, domain)
            && task.rounds.get(domain).is_some_and(|round| round.clock().is_some())
            && self.caller.role.as_ref().is_some_and(is_reviewer)
    }

    /// `step` if the asker may take it, and otherwise a wait for whoever has to.
    fn own_step(&self, step: NextStep, turn: &Turn, task: Option<&TaskId>, wait: Option<&Wait>) -> NextStep {
        let task = task.and_then(|id| self.view.find_task(id));
        let is_author = task.is_some_and(|task| self.has_turn(&task.author_party().into(), Some(task)));
        // An author stands in for the coordinator, but cannot vouch for what only a person or the coordinator did.
        let stands_in = is_author && turn.is(&Party::coordinator()) && !step.is_report();
        let is_handed = |(task, role): (&Task, &Role)| self.view.config.hands_to(task, role);
        let may_take = turn.is_role(&Role::anyone())
            && task.filter(|task| task.claimant.is_none()).zip(self.caller.role.as_ref()).is_some_and(is_handed);
        if self.oversees() || self.has_turn(turn, task) || stands_in || may_take || step.is_anyones() {
            return step;
        }
        let is_own_wait = |wait: &&Wait| {
            matches!(wait.wait_id, WaitId::Added(_)) && self.has_turn(&wait.waiting_actor.clone().into(), task)
        };
        match (wait.filter(is_own_wait), task.filter(|_| is_author)) {
            (Some(wait), _) => NextStep::Await(wait.wait_id.clone()),
            (None, Some(task)) => NextStep::AwaitTask(task.id().clone()),
            (None, None) => NextStep::AwaitNews,
        }
    }

    pub fn tailor_wait(&self, wait: &mut Wait) {
        let task = wait.task_id.as_ref().and_then(|id| self.view.find_task(id));
        let review = task.zip(wait.domain.as_ref()).filter(|_| wait.kind == WaitKind::Review);
        if let Some((task, _)) = review.filter(|(task, domain)| self.is_asked_by(task, domain, wait.action)) {
            wait.put_to_its_reviewer(self.view, task);
        } else if wait.action != Action::GiveReview {
            let own = |step: &Option<NextStep>| {
                step.clone().map(|step| self.own_step(step, &wait.next_actor, wait.task_id.as_ref(), Some(wait)))
            };
            (wait.suggested_command, wait.prompt_command) = (own(&wait.suggested_command), own(&wait.prompt_command));
        }
    }

    /// Whoever parks on a task may be orchestrating it, so its news keeps its step. But changes are the author's to make.
    pub fn tailor_news(&self, news: &mut News) {
        if news.kind == NewsKind::ChangesRequested {
            self.tailor_wait(Arc::make_mut(&mut news.wait));
        }
    }

    pub fn tailor_review(&self, review: &mut ReviewWait) {
        let Some(task) = self.view.find_task(&review.task_id) else { return };
        review.suggested_command = if self.is_asked_by(task, &review.domain, review.action) {
            Some(verdict_step(self.view, task, &review.domain).1)
        } else {
            let is_asked = task.rounds.get(&review.domain).is_some_and(|round| round.clock().is_some());
            let turn = if review.is_open() && is_asked { Party::coordinator() } else { task.author_party() };
            review.suggested_command.take().map(|step| self.own_step(step, &turn.into(), Some(task.id()), None))
        };
    }

    pub fn tailor_action(&self, action: &mut PlanAction) {
        match &mut action.wait {
            Some(wait) => {
                self.tailor_wait(wait);
                (action.action, action.actor) = (wait.action, wait.next_actor.clone());
                (action.reason, action.suggested_command) = (wait.reason.clone(), wait.suggested_command.clone());
            }
            None => {
                let own = |step| self.own_step(step, &action.actor, action.task_id.as_ref(), None);
                action.suggested_command = action.suggested_command.take().map(own);
            }
        }
    }

    /// The asker's own turn leads, unless the task is blocked.
    pub fn tailor_why(&self, why: &mut Why) {
        why.actions.iter_mut().for_each(|action| self.tailor_action(action));
        let root = self.view.find_task(&why.root_cause);
        let is_own = |action: &PlanAction| {
            action.task_id.as_ref() == Some(&why.root_cause)
                && action.suggested_command.as_ref().is_some_and(|step| !step.is_a_wait())
                && self.has_turn(&action.actor, root)
        };
        let is_blocked = why.actions.first().is_some_and(|first| first.action == Action::ResolveBlocker);
        if let Some(own) = why.actions.iter().position(is_own).filter(|_| !is_blocked) {
            why.actions[..=own].rotate_right(1);
        }
        why.follow_first_action();
    }

    pub fn tailor_detail(&self, detail: &mut TaskDetail) {
        detail.waits.iter_mut().for_each(|wait| self.tailor_wait(wait));
        detail.review_waits.iter_mut().for_each(|review| self.tailor_review(review));
    }
}
