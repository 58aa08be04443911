//! What is news now, and to whom.

use std::sync::Arc;

use crate::sessions::Focus;
use crate::waits::{Action, Wait, WaitKind, WaitState};
use crate::{Domain, Event, Party, Recorded, Role, Subject, View, text};

/// `task-detail` has the rest.
const REASON_SHOWN: usize = 1000;

vocabulary! {
    /// Most urgent first.
    pub enum NewsKind("kind of news") {
        ReviewFailed = "review_failed",
        Failed = "failed",
        ReviewStale = "review_stale",
        Stale = "stale",
        Question = "question",
        ChangesRequested = "changes_requested",
        Approved = "approved",
        Ready = "ready",
        ReviewRequested = "review_requested",
        TaskFinished = "task_finished",
        /// Only for those who are parked on that very wait.
        Settled = "settled",
    }
}

impl NewsKind {
    /// Its name in a webhook.
    pub fn event(self) -> &'static str {
        match self {
            Self::ReviewFailed => "review_wait.notification_failed",
            Self::Failed => "wait.notification_failed",
            Self::ReviewStale => "review_wait.stale",
            Self::Stale => "wait.stale",
            Self::Question => "wait.question",
            Self::ChangesRequested | Self::Approved => "review_wait.resolved",
            Self::Ready => "wait.ready",
            Self::ReviewRequested => "review_wait.requested",
            Self::TaskFinished => "task.finished",
            Self::Settled => "wait.settled",
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct News {
    pub key: String,
    pub kind: NewsKind,
    /// Who must act. With none, it is news only to those who are parked.
    pub actor: Option<Party>,
    pub wait: Arc<Wait>,
}

impl News {
    /// The rows that `news` is about, each once.
    pub fn rows(news: &[Self]) -> Vec<&Wait> {
        Self::one_per_row(news).into_iter().map(|news| &*news.wait).collect()
    }

    /// A row can be news for several causes at once. This keeps the first of each.
    pub fn one_per_row(news: &[Self]) -> Vec<&Self> {
        let mut seen = std::collections::HashSet::new();
        news.iter().filter(|news| seen.insert(&news.wait.wait_id)).collect()
    }
}

impl View<'_> {
    /// What is true of a subject now and was not acknowledged, whoever has been told.
    pub fn news(&self, subject: &Subject) -> Vec<News> {
        self.news_among(subject, self.waits_of(subject))
    }

    /// Like [`View::news`], for rows that are at hand.
    pub fn news_among(&self, subject: &Subject, rows: Vec<Wait>) -> Vec<News> {
        let Some(mailbox) = self.world.mailbox(subject) else { return Vec::new() };
        let mut news = Vec::new();
        for wait in rows.into_iter().chain(self.finished_row(subject)).filter(|wait| !wait.causes.is_empty()) {
            let wait = Arc::new(wait);
            let causes = wait.causes.iter().filter(|cause| mailbox.acknowledged(&cause.key).is_none());
            news.extend(causes.map(|cause| News {
                key: cause.key.clone(),
                kind: cause.kind,
                actor: cause.actor.clone(),
                wait: self.as_told(&wait, cause.kind),
            }));
        }
        news.sort_by_key(|news| news.kind);
        news
    }

    /// A reviewer is asked to review, and a next actor to act, whatever the row advises the coordinator.
    fn as_told(&self, wait: &Arc<Wait>, kind: NewsKind) -> Arc<Wait> {
        let mut wait = wait.clone();
        let task = wait.task_id.as_ref().and_then(|id| self.task(id).ok());
        if let (NewsKind::ReviewRequested, Some(task), Some(domain)) = (kind, task, wait.domain.clone()) {
            let reviewer = self.route_for(task, &domain).map_or(domain.as_role(), |route| route.reviewer);
            let routed = task.rounds.get(&domain).and_then(|round| round.content.as_ref());
            let (id, commit) =
                (task.id(), routed.map(|content| format!(" --commit {}", content.commit)).unwrap_or_default());
            let command =
                format!("fairway record review {id} --domain {domain} --reviewer {reviewer} --verdict VERDICT{commit}");
            let wait = Arc::make_mut(&mut wait);
            wait.advise(Action::GiveReview, format!("{domain} is asked to review {id}"), Some(command));
            wait.next_actor = reviewer.to_string();
        }
        let is_this = |handback: &Recorded<_>| wait.wait_id == format!("completion:{}", handback.id);
        let handback = task.filter(|_| kind == NewsKind::Ready).and_then(|task| task.open_handbacks().find(is_this));
        if let Some(handback) = handback {
            let reason = format!("{} hands it to {}: {}", handback.from_role, handback.to_role, handback.next_action);
            let command = format!("fairway wait ack {}", wait.wait_id);
            Arc::make_mut(&mut wait).advise(Action::ActOnHandback, reason, Some(command));
        }
        wait
    }

    /// Only for a pull. A push carries no text that someone wrote.
    pub(super) fn add_reviewers_reason(&self, news: &mut News) {
        let wait = Arc::make_mut(&mut news.wait);
        let round = || self.task(wait.task_id.as_ref()?).ok()?.rounds.get(wait.domain.as_ref()?);
        if let Some(review) = round().and_then(|round| round.verdict.as_ref()).filter(|review| !review.approves()) {
            wait.answer = review.reason.as_ref().map(|reason| text::excerpt(reason, REASON_SHOWN));
        }
    }

    /// The task that `claim --next` would take.
    pub(super) fn ready_work(&self, party: &Party, role: Option<&Role>) -> Option<News> {
        let ready = self.open_tasks().filter(|task| role.is_none_or(|role| task.role == *role) && self.is_ready(task));
        let id = ready.min_by_key(|task| task.rank())?.id();
        let mut wait = Wait::new(format!("task:{id}"), WaitKind::Task, id.into(), party.clone(), self.now);
        (wait.state, wait.waiting_on, wait.wake_when) = (WaitState::Ready, id.to_string(), "a task is ready");
        wait.advise(Action::ClaimTask, format!("{id} is ready"), Some(format!("fairway claim {id}")));
        Some(News {
            key: format!("task:{id} ready"),
            kind: NewsKind::Ready,
            actor: Some(party.clone()),
            wait: wait.into(),
        })
    }

    /// Whether someone else has made it `role`'s turn in a live window.
    pub(super) fn hands_over_window(&self, news: &News, role: Option<&Role>) -> bool {
        let wait = &news.wait;
        let recorder = || {
            let facts = &self.task(wait.task_id.as_ref()?).ok()?.facts;
            facts.iter().rfind(|fact| matches!(fact.event, Event::WindowPhase(_)))?.role.as_ref()
        };
        let next = role.map_or_else(Role::coordinator, Role::clone);
        wait.action == Action::AdvanceLiveWindow && wait.next_actor == next.as_str() && recorder() != Some(&next)
    }

    fn finished_row(&self, subject: &Subject) -> Option<Wait> {
        let task = self.task(subject.task_id()?).ok().filter(|task| self.is_finished(task))?;
        let mut row =
            Wait::new(subject.to_string(), WaitKind::Task, subject.clone(), task.author_party(), task.status_since.at);
        (row.waiting_on, row.wake_when, row.last_checked_at) = (task.id().to_string(), "the task finishes", self.now);
        row.settle(WaitState::Ready, format!("{} is {}", task.id(), task.status));
        row.announce(NewsKind::TaskFinished, format_args!("finished {}", task.status_since.seq));
        Some(row)
    }

    /// Whether `news` is what `party`, in `role`, wants to hear of when parked on `focus` since fact `since`.
    pub fn concerns(&self, news: &News, party: &Party, role: Option<&Role>, focus: &Focus, since: crate::Seq) -> bool {
        let (wait, task) = (&news.wait, news.wait.task_id.as_ref().and_then(|id| self.task(id).ok()));
        let mine = news
            .actor
            .as_ref()
            .is_some_and(|actor| actor == party || matches!(actor, Party::Role(own) if Some(own) == role));
        match (focus, news.kind) {
            (Focus::Domain(domain), NewsKind::ReviewRequested) => {
                wait.domain.as_ref() == Some(domain) || news.actor == Some(Party::Role(domain.as_role()))
            }
            (Focus::Domain(_), _) => false,
            (Focus::Wait { subject, .. }, NewsKind::TaskFinished) => {
                *subject == wait.subject
                    && !self.world.mailbox(subject).is_some_and(|mailbox| mailbox.has_untold_waits())
            }
            (Focus::Wait { wait_id, .. }, kind) => {
                *wait_id == wait.wait_id && !matches!(kind, NewsKind::ReviewRequested | NewsKind::Question)
            }
            (_, NewsKind::Settled) => false,
            (_, NewsKind::ReviewRequested) if !mine => false,
            (Focus::Mine, NewsKind::Question) => matches!(party, Party::User(_)) && wait.recipient != *party,
            (_, NewsKind::Question) => false,
            // Someone who gives neither a role nor a session is taken to be in charge of everything.
            (Focus::Mine, _) => {
                mine || news.actor.is_some() && (matches!(party, Party::User(_)) || self.plays_author(news, role))
            }
            (Focus::Task(id), _) => wait.task_id.as_ref() == Some(id),
            (Focus::Track(_), NewsKind::TaskFinished) if task.is_some_and(|task| task.status_since.seq < since) => {
                false
            }
            (Focus::Track(id), _) => {
                wait.track_id.as_ref() == Some(id) || task.is_some_and(|task| self.tracks_of(task).contains(id))
            }
        }
    }

    /// News for an author whose session is over goes to its role.
    fn plays_author(&self, news: &News, role: Option<&Role>) -> bool {
        let task = news.wait.task_id.as_ref().and_then(|id| self.task(id).ok());
        news.actor.as_ref().is_some_and(|actor| {
            let gone = self.world.parties.get(actor).is_some_and(|presence| presence.ended.is_some());
            gone && self.role_of(actor, task).as_ref() == role
        })
    }

    /// Whether someone is asking for this domain's requests right now.
    pub fn is_listening_for(&self, domain: &Domain, reviewer: &Role) -> bool {
        self.parks_near([]).filter(|(_, park)| self.now < park.listening_until).any(|(_, park)| match &park.focus {
            Focus::Domain(wanted) => wanted == domain || wanted.as_role() == *reviewer,
            Focus::Mine => park.role.as_ref() == Some(reviewer),
            Focus::Task(_) | Focus::Track(_) | Focus::Wait { .. } => false,
        })
    }

    /// The id of a wake. The time keeps it apart from the wakes of other projects, whose keys can be the same.
    pub fn signature<'k>(&self, wait: &Wait, recipient: &Party, keys: impl IntoIterator<Item = &'k str>) -> String {
        let born =
            wait.subject.task_id().and_then(|id| self.task(id).ok()).map_or(wait.created_at, |task| task.created_at);
        let mut keys: Vec<_> = keys.into_iter().collect();
        keys.sort_unstable();
        let mut digest = text::digest(format!("{}\n{recipient}\n{}", born.millis(), keys.join("\n")));
        digest.truncate(32);
        digest
    }
}
