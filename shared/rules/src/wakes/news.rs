//! What is news now, and to whom.

use std::sync::Arc;

use fairway_model::sessions::Focus;
use fairway_model::wakes::NewsKind;
use fairway_model::{Event, NewsKey, NextStep, Party, Recorded, Role, Seq, Subject, WaitId, text};
use fairway_state::View;

use super::task_news::task_row;
use crate::reach::role_of;
use crate::tasks::is_ready;
use crate::waits::{Action, Wait, waits_of};
use crate::waits::{WaitKind, WaitState};
use fairway_model::Occasion;
use fairway_state::Task;

/// `task-detail` has the rest.
const REASON_SHOWN: usize = 1000;

#[derive(Debug, Clone, PartialEq)]
pub struct News {
    pub key: NewsKey,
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

/// What is true of a subject now and was not acknowledged, whoever has been told.
pub fn news_of(view: View<'_>, subject: &Subject) -> Vec<News> {
    news_among(view, subject, waits_of(view, subject))
}

/// Like [`news_of`], for rows that are at hand.
pub fn news_among(view: View<'_>, subject: &Subject, rows: Vec<Wait>) -> Vec<News> {
    let Some(mailbox) = view.mailbox(subject) else { return Vec::new() };
    let mut news = Vec::new();
    for wait in rows.into_iter().chain(task_row(view, subject)).filter(|wait| !wait.causes.is_empty()) {
        let wait = Arc::new(wait);
        let causes = wait.causes.iter().filter(|cause| mailbox.acknowledged(&cause.key).is_none());
        news.extend(causes.map(|cause| News {
            key: cause.key.clone(),
            kind: cause.kind,
            actor: cause.actor.clone(),
            wait: as_told(view, &wait, cause.kind),
        }));
    }
    news.extend(offered_work(view, subject));
    news.sort_by_key(|news| news.kind);
    news
}

/// A reviewer is asked to review, and a next actor to act, whatever the row advises the coordinator.
fn as_told(view: View<'_>, wait: &Arc<Wait>, kind: NewsKind) -> Arc<Wait> {
    let mut wait = wait.clone();
    let task = wait.task_id.as_ref().and_then(|id| view.task(id).ok());
    if let (NewsKind::ReviewRequested, Some(task)) = (kind, task) {
        Arc::make_mut(&mut wait).put_to_its_reviewer(view, task);
    }
    let is_this = |handback: &Recorded<_>| wait.wait_id == WaitId::Handback(handback.id);
    let handback = task.filter(|_| kind == NewsKind::Ready).and_then(|task| task.open_handbacks().find(is_this));
    if let Some(handback) = handback {
        let reason = format!("{} hands it to {}: {}", handback.from_role, handback.to_role, handback.next_action);
        let command = NextStep::Acknowledge(wait.wait_id.clone());
        Arc::make_mut(&mut wait).advise(Action::ActOnHandback, reason, Some(command));
    }
    wait
}

/// Only for a pull. A push carries no text that someone wrote.
pub fn add_reviewers_reason(view: View<'_>, news: &mut News) {
    let wait = Arc::make_mut(&mut news.wait);
    let round = || view.task(wait.task_id.as_ref()?).ok()?.rounds.get(wait.domain.as_ref()?);
    if let Some(review) = round().and_then(|round| round.verdict.as_ref()).filter(|review| !review.approves()) {
        wait.answer = review.reason.as_ref().map(|reason| text::excerpt(reason, REASON_SHOWN));
    }
    if news.kind == NewsKind::ReviewRequested {
        let note = wait.task_id.as_ref().and_then(|id| view.find_task(id)?.note_to_reviewers());
        wait.question = note.map(|note| text::excerpt(note, REASON_SHOWN));
    }
}

/// Whether someone else has made it `role`'s turn in a live window.
pub fn hands_over_window(view: View<'_>, news: &News, role: Option<&Role>) -> bool {
    let wait = &news.wait;
    let recorder = || {
        let facts = &view.task(wait.task_id.as_ref()?).ok()?.facts;
        facts.iter().rfind(|fact| matches!(fact.event, Event::WindowPhase(_)))?.role.as_ref()
    };
    let next = role.map_or_else(Role::coordinator, Role::clone);
    wait.action == Action::AdvanceLiveWindow && wait.next_actor.is_role(&next) && recorder() != Some(&next)
}

/// Whether `news` is what `party`, in `role`, wants to hear of when parked on `focus` since fact `since`.
pub fn concerns(view: View<'_>, news: &News, party: &Party, role: Option<&Role>, focus: &Focus, since: Seq) -> bool {
    let (wait, task) = (&news.wait, news.wait.task_id.as_ref().and_then(|id| view.task(id).ok()));
    let mine = news
        .actor
        .as_ref()
        .is_some_and(|actor| actor == party || matches!(actor, Party::Role(own) if Some(own) == role));
    match (focus, news.kind) {
        _ if news.is_ready_work() => *focus == Focus::Mine && news.actor.as_ref() == Some(party),
        (Focus::Domain(domain), NewsKind::ReviewRequested) => {
            wait.domain.as_ref() == Some(domain) || news.actor == Some(Party::Role(domain.as_role()))
        }
        (Focus::Domain(_), _) => false,
        (Focus::Wait { subject, .. }, NewsKind::TaskFinished) => {
            *subject == wait.subject && !view.mailbox(subject).is_some_and(|mailbox| mailbox.has_untold_waits())
        }
        (Focus::Wait { wait_id, .. }, kind) => {
            *wait_id == wait.wait_id && kind != NewsKind::ReviewRequested && !kind.is_for_a_person()
        }
        (_, NewsKind::Settled) => false,
        (_, NewsKind::ReviewRequested) if !mine => false,
        (Focus::Mine, NewsKind::Question) => matches!(party, Party::User(_)) && wait.recipient != *party,
        (_, kind) if kind.is_for_a_person() => false,
        // Someone who gives neither a role nor a session is taken to be in charge of everything.
        (Focus::Mine, _) => {
            mine || news.actor.is_some() && (matches!(party, Party::User(_)) || plays_author(view, news, role))
        }
        (Focus::Task(id), _) => wait.task_id.as_ref() == Some(id),
        (Focus::Track(_), NewsKind::TaskFinished) if task.is_some_and(|task| task.status_since.seq < since) => false,
        (Focus::Track(id), _) => {
            wait.track_id.as_ref() == Some(id) || task.is_some_and(|task| view.tracks_of(task).contains(id))
        }
    }
}

/// News for an author whose session is over goes to its role.
fn plays_author(view: View<'_>, news: &News, role: Option<&Role>) -> bool {
    let task = news.wait.task_id.as_ref().and_then(|id| view.task(id).ok());
    news.actor
        .as_ref()
        .is_some_and(|actor| view.contact(actor).leaves_its_news() && role_of(view, actor, task).as_ref() == role)
}

pub(super) fn ready_key(task: &Task) -> NewsKey {
    WaitId::Task(task.id().clone()).key(Occasion::CameTrue { fact: task.status_since.seq })
}

/// That `task` is ready, as news for `party`.
pub fn ready_news(task: &Task, party: &Party) -> News {
    let (id, key) = (task.id(), ready_key(task));
    let mut wait = Wait::new(key.wait.clone(), WaitKind::Task, id.into(), party.clone(), task.status_since.at);
    (wait.state, wait.waiting_on, wait.wake_when) = (WaitState::Ready, id.to_string(), "a task is ready");
    wait.advise(Action::ClaimTask, format!("{id} is ready"), Some(NextStep::Claim { task: id.clone(), role: None }));
    News { key, kind: NewsKind::Ready, actor: Some(party.clone()), wait: wait.into() }
}

/// Ready work is news only for the last to whom it was offered, and only while that one is there.
pub(super) fn offered_work(view: View<'_>, subject: &Subject) -> Option<News> {
    let task =
        view.find_task(subject.task_id()?).filter(|task| !task.mailbox.offers.is_empty() && is_ready(view, task))?;
    let offer = task.mailbox.offers_of(&ready_key(task)).next_back()?;
    (!has_left(view, &offer.to)).then(|| ready_news(task, &offer.to))
}

pub(crate) fn has_left(view: View<'_>, party: &Party) -> bool {
    view.presence(party).is_some_and(|presence| presence.ended.is_some() || presence.exited.is_some())
}
