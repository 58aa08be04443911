//! A task's facts, kind by kind.

use fairway_model::review::{Notification, NotificationState};
use fairway_model::tasks::Transition;
use fairway_model::waits::Settled;
use fairway_model::{Domain, Event, Fact, Recorded, Role, Stamp, Status};

use super::Task;

impl Task {
    /// Like [`Fact::summary`], and says what an edit changed.
    pub fn summary_of(&self, fact: &Fact) -> String {
        let defines = |fact: &&Fact| matches!(fact.event, Event::Defined(_));
        let earlier = &self.facts[..self.facts.partition_point(|earlier| earlier.seq < fact.seq)];
        fact.summary_after(defines(&fact).then(|| earlier.iter().rfind(defines)).flatten())
    }

    /// Every change of status, whether by `set-status`, a claim or an import.
    pub fn transitions(&self) -> Vec<Recorded<Transition>> {
        let mut status = Status::known(Status::TODO);
        let moves = self.facts.iter().filter_map(|fact| {
            let plain = |to: &Status, finished, reason: &Option<String>| Transition {
                finished,
                reason: reason.clone(),
                ..Transition::plain(status.clone(), to.clone())
            };
            let transition = match &fact.event {
                Event::StatusChanged(transition) => (**transition).clone(),
                Event::Claimed(claim) => plain(&claim.status, false, &claim.reason),
                Event::StateImported(state) => plain(&state.status, state.completed_at.is_some(), &None),
                _ => return None,
            };
            status = transition.to_status.clone();
            Some(fact.recorded(transition))
        });
        moves.collect()
    }

    pub fn notifications(&self) -> impl Iterator<Item = Recorded<Notification>> {
        self.facts.iter().filter_map(|fact| match &fact.event {
            Event::Notified(notification) => Some(fact.recorded((**notification).clone())),
            Event::Wake(wake) => Some(fact.recorded(wake.as_notification()?)),
            Event::WaitSettled(settlement) if settlement.how == Settled::Acknowledged => {
                let acknowledged = Notification::new(Role::coordinator().as_domain(), NotificationState::Acknowledged);
                Some(fact.recorded(Notification { reason: Some(settlement.wait_id.to_string()), ..acknowledged }))
            }
            _ => None,
        })
    }

    /// When the last of `domains` approved, if they all have.
    pub fn approved_by<'d>(&self, domains: impl IntoIterator<Item = &'d Domain>) -> Option<Stamp> {
        domains.into_iter().try_fold(Stamp::default(), |latest, domain| {
            let round = self.rounds.get(domain)?;
            Some(latest.max(Stamp { seq: round.verdict_since, at: round.approval()?.created_at }))
        })
    }
}
