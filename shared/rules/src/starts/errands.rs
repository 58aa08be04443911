//! What a role has to do on a task, with nobody there to do it.
//!
//! An agent that is told its news can still die before it acts. So an errand lasts for as long as it is the role's turn.

use fairway_model::sessions::{Duty, Ending, Thread};
use fairway_model::wakes::{NewsKind, WakeAttempt};
use fairway_model::{Party, Role, SessionId, Status, Subject, TaskId};
use fairway_state::{Task, View};

use crate::budget::is_over_budget;
use crate::reach::{Address, Reach, Via};
use crate::setbacks::{Tries, circling_review};
use crate::tasks::is_ready;
use crate::waits::{Action, awaits_an_answer, is_authors_turn, signature_of};
use crate::wakes::{News, Wake, due_wakes, has_left, is_offered_to_another, muted_until, news_of, ready_news};

#[derive(Debug, Clone, PartialEq)]
pub struct Errand {
    pub task: TaskId,
    pub role: Role,
    pub duty: Duty,
    /// What the agent is to be told. With none, it is simply still its turn.
    pub wakes: Vec<Wake>,
    /// Some of that has been told to nobody yet.
    pub(super) has_fresh_news: bool,
}

impl Errand {
    pub fn news(&self) -> impl Iterator<Item = &News> {
        self.wakes.iter().flat_map(|wake| &wake.news)
    }

    pub fn is_ready_work(&self) -> bool {
        self.news().any(News::is_ready_work)
    }

    /// The started session that holds the task and goes on with it, unless its last process died.
    pub fn continued_session<'a>(&self, view: View<'a>) -> Option<&'a SessionId> {
        let task = view.find_task(&self.task).filter(|_| self.duty == Duty::Author && !self.is_ready_work())?;
        let run = task.run_of(task.author_session.as_ref()?).filter(|run| run.start.role == self.role)?;
        (run.ending() != Some(Ending::Died)).then_some(&run.start.session_id)
    }

    pub fn continued_thread<'a>(&self, view: View<'a>) -> Option<&'a Thread> {
        view.contact(&Party::Session(self.continued_session(view)?.clone())).thread
    }
}

/// The errands for which an agent may be started now, if its role has room.
pub fn due_errands(view: View<'_>, task: &Task) -> Vec<Errand> {
    let mut errands = open_errands(view, task);
    let is_held = || muted_until(view, Some(task.id())).is_some() || is_over_budget(view, Some(task.id()));
    if errands.is_empty() || is_held() || circling_review(view, task).is_some() {
        return Vec::new();
    }
    errands.retain(|errand| {
        let (role, duty) = (&errand.role, errand.duty);
        let tries = Tries::of(task, role, duty);
        !task.running_agents().any(|run| run.serves_as(role, duty) || run.start.role == *role)
            && (tries.given_up_after().is_none() || errand.has_fresh_news && !tries.are_spent())
            && tries.pause_ends().is_none_or(|end| view.has_passed(end))
    });
    errands
}

/// Whether or not an agent is at them, or they have to wait.
pub(super) fn open_errands(view: View<'_>, task: &Task) -> Vec<Errand> {
    let mut roles = view.config.starts().map(|(role, _)| role).peekable();
    if roles.peek().is_none() {
        return Vec::new();
    }
    let sessions = view.sessions_attached(task.id()).map(|(id, ..)| Subject::from(id));
    let subjects: Vec<_> = [task.id().into()].into_iter().chain(sessions).collect();
    let mut untold: Vec<_> = subjects.iter().flat_map(|subject| due_wakes(view, subject)).collect();
    // A person has the question, and an agent could only go back to waiting for the answer.
    let is_late_answer = |news: &News| news.wait.action == Action::AnswerQuestion;
    // Ready work is judged by who holds its offer, which a listener does for a moment before it has been told.
    let calls_for_one = |news: &News| !is_late_answer(news) && !news.is_ready_work();
    untold.retain_mut(|wake| {
        wake.news.retain(|news| news.wait.task_id.as_ref() == Some(task.id()) && calls_for_one(news));
        !wake.news.is_empty()
    });
    let news = news_of(view, &task.id().into());
    roles.filter_map(|role| errand_of(view, task, role, &untold, &news)).collect()
}

fn errand_of(view: View<'_>, task: &Task, role: &Role, untold: &[Wake], news: &[News]) -> Option<Errand> {
    let (own, via) = (Party::Role(role.clone()), Via::Start(role.clone()));
    let mut wakes: Vec<_> =
        untold.iter().filter(|wake| wake.address().is_some_and(|to| to.via == via)).cloned().collect();
    let has_fresh_news = !wakes.is_empty();
    let is_untold = |news: &News| untold.iter().flat_map(Wake::keys).any(|key| *key == news.key);
    let again = news.iter().filter(|news| !is_untold(news) && is_to_be_told_again(view, task, role, news));
    let (requests, others): (Vec<_>, Vec<_>) = again.cloned().partition(|news| news.kind == NewsKind::ReviewRequested);
    let each_alone = requests.into_iter().map(|request| vec![request]);
    wakes.extend(each_alone.chain([others]).filter(|news| !news.is_empty()).map(|news| wake_of(view, role, news)));

    let is_asked = wakes.iter().any(|wake| wake.kind() == NewsKind::ReviewRequested);
    let ready = (is_ready(view, task) && view.config.hands_to(task, role)).then(|| ready_news(task, &own));
    let is_its_own = task.owner == *role && !task.status.is(Status::TODO) && !view.is_finished(task);
    let (duty, is_owed) = match ready.filter(|ready| !is_offered_to_another(view, ready, &own)) {
        Some(ready) => {
            wakes.insert(0, wake_of(view, role, vec![ready]));
            // One that asked before it claimed would only ask again.
            let has_asked = news.iter().any(|news| news.kind == NewsKind::Question);
            (Duty::Author, !has_asked || task.runs.is_empty())
        }
        None if is_its_own && is_left_to_the_role(view, task, &wakes) => {
            (Duty::Author, !stays_blocked(task, &wakes) && (!wakes.is_empty() || is_authors_turn(view, task)))
        }
        None if is_asked => (Duty::Reviewer, has_fresh_news || !awaits_an_answer(view, task, role)),
        None => (Duty::Listener, !wakes.is_empty()),
    };
    is_owed.then(|| Errand { task: task.id().clone(), role: role.clone(), duty, wakes, has_fresh_news })
}

fn wake_of(view: View<'_>, role: &Role, news: Vec<News>) -> Wake {
    let recipient = Party::Role(role.clone());
    Wake {
        subject: news[0].wait.subject.clone(),
        signature: signature_of(view, &news[0].wait, &recipient, news.iter().map(|news| &news.key)),
        recipient,
        reach: Some(Reach { address: Address::start(role), stand_in: false }),
        news,
        as_of: view.head(),
        held_until: None,
        is_over_budget: false,
        retry: None,
        repeats: None,
        escalation: None,
    }
}

/// A request stands until it has a verdict. Other news is told again only if the agent that had it did not finish.
fn is_to_be_told_again(view: View<'_>, task: &Task, role: &Role, news: &News) -> bool {
    let told: Vec<_> = task.mailbox.attempts(&news.key).filter(|wake| wake.went_out()).collect();
    let started_one = |wake: &WakeAttempt| wake.started_an_agent() && wake.target.as_deref() == Some(role.as_str());
    if news.kind == NewsKind::ReviewRequested {
        let own = Party::Role(role.clone());
        let is_lost = |wake: &WakeAttempt| {
            started_one(wake) || has_left(view, &wake.recipient) || view.contact(&wake.recipient).started_for.is_some()
        };
        return news.actor.as_ref() == Some(&own)
            && !told.is_empty()
            && told.iter().all(|wake| is_lost(wake))
            && !is_offered_to_another(view, news, &own);
    }
    let Some(last) = task.runs.iter().rfind(|run| run.start.role == *role) else { return false };
    last.ending().is_some_and(|ending| ending.is_setback() || ending.is_failed_turn())
        && !news.is_ready_work()
        && !view.is_finished(task)
        && told.iter().any(|wake| started_one(wake) && wake.id > last.start.id)
}

/// Whether its author was started too, or is gone. A claim that names no session can show that only by unheard news.
fn is_left_to_the_role(view: View<'_>, task: &Task, wakes: &[Wake]) -> bool {
    let author = task.author_party();
    let contact = view.contact(&author);
    match &author {
        Party::Session(_) => task.has_started_author() || contact.has_ended && contact.role == Some(&task.owner),
        Party::Role(_) | Party::User(_) | Party::Escalation => {
            wakes.iter().flat_map(|wake| &wake.news).any(comes_of_review)
        }
    }
}

fn comes_of_review(news: &News) -> bool {
    matches!(news.kind, NewsKind::ChangesRequested | NewsKind::Approved | NewsKind::Conflicts)
}

/// An author may lift its own block on other news, such as the answer that it asked for. A verdict lifts none.
fn stays_blocked(task: &Task, wakes: &[Wake]) -> bool {
    task.is_blocked_by_another()
        || task.status.is(Status::BLOCKED) && wakes.iter().flat_map(|wake| &wake.news).all(comes_of_review)
}
