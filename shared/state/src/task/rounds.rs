//! One domain's current round of review, folded from the task's facts.

use std::sync::Arc;

use fairway_model::git::Content;
use fairway_model::review::{Ask, Notification, Review, ReviewStatus};
use fairway_model::tasks::Definition;
use fairway_model::{Domain, Event, Fact, Recorded, Role, Seq, Stamp, Status};
use litemap::LiteMap;

#[derive(Debug, Clone, Default)]
pub struct Round {
    /// How many rounds came before this one.
    earlier: u32,
    /// The routing that first asked for this round.
    pub asked: Option<Stamp>,
    pub content: Option<Content>,
    /// The reviewer that routing handed the domain to.
    pub reviewer: Option<Role>,
    pub handoff: Option<Stamp>,
    /// The newest notification that was an attempt or an acknowledgement.
    pub notified: Option<(ReviewStatus, Stamp)>,
    /// The first of the failures in a row, which together are one piece of news.
    pub failing_since: Option<Seq>,
    pub attempts: u32,
    /// The newest call to ask the reviewer again.
    pub nudged: Option<Stamp>,
    /// The request, or the newest nudge, has arrived or been sent by Fairway. A bare claim to have sent it is not enough.
    pub is_told: bool,
    pub verdict: Option<Box<Recorded<Review>>>,
    /// The first of the like verdicts in a row, which together are one piece of news.
    pub verdict_since: Seq,
    pub withdrawn: Option<Stamp>,
    /// Dropped, or left unanswered when the task finished: asking again is a new round.
    pub(super) lapsed: bool,
    /// The content changed under an unanswered request, so a bare approval could be for either version.
    pub must_name_commit: bool,
    /// The task's definition when the verdict was given.
    judged: Option<Arc<Definition>>,
    /// It approved under other acceptance criteria than the task has now.
    pub criteria_changed: bool,
}

impl Round {
    pub fn number(&self) -> u32 {
        self.earlier + 1
    }

    pub fn approval(&self) -> Option<&Recorded<Review>> {
        self.verdict.as_deref().filter(|review| review.approves())
    }

    fn wants_changes(&self) -> bool {
        self.verdict.as_ref().is_some_and(|review| !review.approves())
    }

    pub fn status(&self) -> ReviewStatus {
        match (&self.verdict, self.notified, self.handoff) {
            (Some(_), _, _) => ReviewStatus::ReviewRecorded,
            (None, Some((status, _)), _) => status,
            (None, None, Some(_)) => ReviewStatus::HandoffRecorded,
            (None, None, None) => ReviewStatus::MissingNotification,
        }
    }

    /// A nudge that no notification has followed yet.
    pub fn waiting_nudge(&self) -> Option<Stamp> {
        self.nudged.filter(|nudge| self.notified.is_none_or(|(_, notified)| notified.seq < nudge.seq))
    }

    /// The fact that the response window runs from. With none, nobody has asked yet.
    pub fn clock(&self) -> Option<Stamp> {
        self.notified.map(|(_, stamp)| stamp).or(self.handoff).or(self.asked)
    }

    /// Whether a verdict on `content` answers what was routed.
    pub fn is_answered_by(&self, content: Option<&Content>) -> bool {
        self.content.as_ref().zip(content).is_none_or(|(routed, given)| routed.same_as(given))
    }

    fn differs_from(&self, content: Option<&Content>) -> bool {
        let known = self.content.as_ref().or(self.verdict.as_ref().and_then(|review| review.content.as_ref()));
        match (known, content) {
            (Some(known), Some(content)) => !known.same_as(content),
            (None, Some(content)) => self.asked.is_some() || self.verdict.is_some() && content.base.is_some(),
            (_, None) => false,
        }
    }

    fn opens_next(&self, ask: &Ask, content: Option<&Content>) -> bool {
        let under_way = self.asked.is_some() || self.notified.is_some() || self.verdict.is_some();
        let new_reviewer = under_way && ask.reviewer.is_some() && ask.reviewer != self.reviewer;
        let cancelled = self.approval().is_none() && (self.withdrawn.is_some() || self.lapsed);
        self.wants_changes() || self.differs_from(content) || self.criteria_changed || new_reviewer || cancelled
    }

    /// Whether routing `content` to this domain would change anything.
    pub fn would_change(&self, ask: &Ask, content: Option<&Content>) -> bool {
        self.asked.is_none() || self.opens_next(ask, content)
    }

    fn open_next(&mut self) {
        *self = Self { earlier: self.number(), reviewer: self.reviewer.take(), ..Self::default() };
    }

    /// The same content is asked for again, in a new round.
    fn dismiss(&mut self, stamp: Stamp) {
        let (content, asked, withdrawn) = (self.content.take(), self.asked.and(Some(stamp)), self.withdrawn);
        self.open_next();
        (self.content, self.asked, self.withdrawn) = (content, asked, withdrawn);
    }

    fn route(&mut self, ask: &Ask, content: Option<&Content>, stamp: Stamp) {
        if self.opens_next(ask, content) {
            let unanswered = self.asked.is_some() && self.verdict.is_none();
            let must_name_commit = unanswered && (self.must_name_commit || self.differs_from(content));
            self.open_next();
            self.must_name_commit = must_name_commit;
        }
        self.asked.get_or_insert(stamp);
        self.reviewer = ask.reviewer.clone().or(self.reviewer.take());
        self.content = self.content.take().or(content.cloned());
    }

    fn notify(&mut self, notification: &Notification, stamp: Stamp) {
        if notification.nudge {
            (self.nudged, self.is_told) = (Some(stamp), false);
        }
        let Some(status) = notification.state.review_status() else { return };
        let after_sent =
            matches!(self.notified, Some((ReviewStatus::SentAwaitingAck, _))) && self.waiting_nudge().is_none();
        let is_attempt = match status {
            ReviewStatus::HandoffRecorded => return self.hand_off(stamp),
            ReviewStatus::SentAwaitingAck => true,
            ReviewStatus::NotificationDelivered | ReviewStatus::NotificationFailed => !after_sent,
            ReviewStatus::ReviewAcknowledged | ReviewStatus::MissingNotification | ReviewStatus::ReviewRecorded => {
                false
            }
        };
        self.attempts += u32::from(is_attempt);
        self.failing_since = match status {
            ReviewStatus::NotificationFailed => self.failing_since.or(Some(stamp.seq)),
            // Each try is recorded as sent and then failed, which does not break the row.
            ReviewStatus::SentAwaitingAck => self.failing_since.filter(|_| !after_sent),
            _ => None,
        };
        self.is_told = match status {
            ReviewStatus::SentAwaitingAck => self.is_told || notification.was_sent_by_fairway(),
            _ => status != ReviewStatus::NotificationFailed,
        };
        self.notified = Some((status, stamp));
    }

    fn hand_off(&mut self, stamp: Stamp) {
        if self.wants_changes() {
            self.open_next();
        }
        self.handoff = Some(stamp);
    }

    fn judge(&mut self, review: Recorded<Review>, definition: &Arc<Definition>) {
        if !self.is_answered_by(review.content.as_ref()) {
            return;
        }
        let repeats = |before: &Recorded<Review>| before.verdict == review.verdict && before.content == review.content;
        if self.criteria_changed || !self.verdict.as_deref().is_some_and(repeats) {
            self.verdict_since = review.id;
        }
        (self.verdict, self.judged, self.criteria_changed) = (Some(review.into()), Some(definition.clone()), false);
    }
}

fn round_of(rounds: &mut LiteMap<Domain, Box<Round>>, domain: Domain) -> &mut Round {
    // Most tasks only ever have one.
    if rounds.is_empty() {
        *rounds = LiteMap::with_capacity(1);
    }
    rounds.entry(domain).or_default()
}

fn is_completed(facts: &[Fact]) -> bool {
    let closes = |fact: &Fact| match &fact.event {
        Event::StatusChanged(change) => Some(change.completes()),
        _ => None,
    };
    facts.iter().rev().find_map(closes).unwrap_or(false)
}

/// `defined` and `earlier` are the task's definition and facts before `fact`.
pub(super) fn advance_rounds(
    rounds: &mut LiteMap<Domain, Box<Round>>,
    defined: &Arc<Definition>,
    earlier: &[Fact],
    fact: &Fact,
) {
    let stamp = fact.stamp();
    match &fact.event {
        Event::Routed(routing) => {
            for ask in &routing.asks {
                round_of(rounds, ask.domain.clone()).route(ask, routing.content.as_ref(), stamp);
            }
        }
        Event::Handoff(handoff) => round_of(rounds, handoff.to_role.as_domain()).hand_off(stamp),
        Event::Notified(notification) => {
            let is_handback =
                |seq| earlier.iter().any(|fact| fact.seq == seq && matches!(fact.event, Event::Handback(_)));
            if !notification.handoff_id.is_some_and(is_handback) {
                round_of(rounds, notification.domain.clone()).notify(notification, stamp);
            }
        }
        Event::Reviewed(review) => {
            round_of(rounds, review.domain.clone()).judge(fact.recorded((**review).clone()), defined)
        }
        Event::ReviewDismissed(dismissal) => {
            rounds.get_mut(&dismissal.domain).into_iter().for_each(|it| it.dismiss(stamp))
        }
        Event::Defined(definition) => {
            for (_, round) in rounds.iter_mut().filter(|(_, round)| round.approval().is_some()) {
                round.criteria_changed =
                    round.judged.as_ref().is_some_and(|judged| judged.criteria() != definition.criteria());
            }
        }
        Event::DomainsDropped(dropped) => {
            rounds
                .iter_mut()
                .filter(|(domain, _)| dropped.domains.contains(domain))
                .for_each(|(_, round)| round.lapsed = true);
        }
        Event::StatusChanged(change) => {
            let back_to_work = change.from_status.is(Status::REVIEW) && change.to_status.is(Status::IN_PROGRESS);
            // What was approved has turned out not to be enough.
            if !change.finished && is_completed(earlier) {
                for (_, round) in rounds.iter_mut().filter(|(_, round)| round.approval().is_some()) {
                    (round.verdict, round.asked, round.withdrawn) = (None, None, Some(stamp));
                }
            }
            for (_, round) in rounds.iter_mut().filter(|(_, round)| round.asked.is_some() || round.earlier > 0) {
                round.lapsed |= change.finished;
                if back_to_work || change.to_status.is(Status::TODO) {
                    round.withdrawn.get_or_insert(stamp);
                }
            }
        }
        _ => {}
    }
}
