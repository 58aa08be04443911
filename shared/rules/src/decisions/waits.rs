//! Adding, settling and answering waits.

use fairway_model::sessions::Agent;
use fairway_model::waits::{About, AddedWait, Condition, Settled, Settlement};
use fairway_model::{Error, Event, NextStep, Party, Result, Seq, Subject, TaskId, WaitId, When, text};
use fairway_state::View;

use crate::reach::address_named;
use crate::review::domain_named;
use crate::waits::{Action, Wait, WaitKind, WaitState, added_row};

/// Holds the waits that name neither a task nor a track.
const DEFAULT_TRACK: &str = "general";

/// The subject that a new wait belongs to. One that names neither a task nor a track is given the default track.
pub fn home_of(wait: &mut AddedWait, task_id: Option<&TaskId>) -> Result<Subject> {
    wait.reason = text::given(wait.reason.take());
    let condition = wait.condition;
    let needs = |flag: &str| Error::usage(format!("a wait on {condition} needs {flag}"));
    if condition == Condition::Answer && wait.reason.is_none() {
        return Err(needs("--reason").hint("put the question there"));
    }
    if wait.target.is_none() && wait.provider.is_some() {
        return Err(Error::usage("--provider needs --target"));
    }
    match condition.about() {
        About::Work | About::Monitor if task_id.is_none() => return Err(needs("--task")),
        About::Session if task_id.is_none() && wait.session_id.is_none() => {
            return Err(needs("--task or --session"));
        }
        About::Track if wait.track_id.is_none() => return Err(needs("--track")),
        _ => {}
    }
    Ok(match task_id {
        Some(id) => Subject::from(id),
        None => Subject::from(&*wait.track_id.get_or_insert(DEFAULT_TRACK.parse()?)),
    })
}

/// The wait's id, and the event that adds it unless the same wait is open already.
pub fn add(
    view: View<'_>,
    subject: &Subject,
    mut wait: AddedWait,
    deadline: Option<When>,
) -> Result<(WaitId, Option<Event>)> {
    check_provider(view, &wait)?;
    wait.deadline = deadline.map(|when| when.resolve(view.now));
    if let Some(task) = subject.task_id().and_then(|id| view.find_task(id)) {
        wait.domain = wait.domain.map(|domain| domain_named(view, task, domain));
    }
    Ok(match same_open_wait(view, subject, &wait, matches!(deadline, Some(When::In(_)))) {
        Some(seq) => (WaitId::Added(seq), None),
        None => (WaitId::Added(view.head() + 1), Some(Event::WaitAdded(wait.into()))),
    })
}

/// A deadline given as a distance moves with the clock, so it does not tell two requests apart.
fn same_open_wait(view: View<'_>, subject: &Subject, wait: &AddedWait, any_deadline: bool) -> Option<Seq> {
    let (mailbox, task) = (view.mailbox(subject)?, subject.task_id().and_then(|id| view.task(id).ok()));
    let mut alike = mailbox.open_waits().filter(|added| {
        let deadline = if any_deadline { added.wait.deadline.or(wait.deadline) } else { wait.deadline };
        added.wait.fact == AddedWait { deadline, ..wait.clone() }
    });
    let untold = |row: Wait| row.keys_to_acknowledge().all(|key| !mailbox.was_told(&wait.waiter, key));
    alike.find(|added| untold(added_row(view, subject, task, mailbox, added))).map(|added| added.wait.id)
}

fn check_provider(view: View<'_>, wait: &AddedWait) -> Result<()> {
    let (Some(provider), Some(target)) = (&wait.provider, &wait.target) else { return Ok(()) };
    let configured = view.config.provider_targets.iter().any(|entry| entry.provider.as_ref() == Some(provider));
    if configured || address_named(view, Some(provider), target).has_transport() {
        return Ok(());
    }
    Err(Error::usage(format!(
        "nothing can deliver to \"{}\" by provider \"{}\"",
        text::excerpt(target, 60),
        text::excerpt(provider, 60)
    ))
    .hint(format!("use {}, tmux, or the name of a notifier", text::listed(Agent::ALL))))
}

pub fn may_settle(caller: &Party, row: &Wait, how: Settled) -> Result<()> {
    let is_a_person = matches!(caller, Party::User(_));
    let drops_a_question = how == Settled::Acknowledged && row.action == Action::AnswerQuestion;
    match &row.wait_id {
        id @ WaitId::Added(_) if drops_a_question && (!is_a_person || *caller == row.waiting_actor) => {
            let refusal = format!("{id} has no answer yet, and acknowledging it would withdraw the question");
            Err(Error::refused(refusal).advise("wait for the answer with {}", [NextStep::Await(id.clone())]))
        }
        // An agent that could lift the limits on started agents would do so whenever a step told it to.
        id @ WaitId::Start(_) if !is_a_person => {
            let refusal = format!("only a person may acknowledge {id}, from a terminal with no role or session");
            Err(Error::refused(refusal).hint("a person is told of it; leave it to them"))
        }
        _ => Ok(()),
    }
}

/// Nothing, for a wait that has no news left to settle.
pub fn settle(row: &Wait, how: Settled, text: Option<String>) -> Result<Option<Event>> {
    let (id, keys) = (&row.wait_id, row.keys_to_acknowledge().cloned().collect::<Vec<_>>());
    let added = row.kind == WaitKind::Generic;
    if how == Settled::Cancelled && !added {
        let hint = row
            .suggested_command
            .as_ref()
            .map_or("it needs nothing more".into(), |command| format!("settle it with `{command}`"));
        return Err(Error::refused(format!(
            "{id} follows from facts, and only a wait that was added can be cancelled"
        ))
        .hint(hint));
    }
    let is_due = !row.settled && row.state != WaitState::Acknowledged && (added || !keys.is_empty());
    Ok(is_due.then(|| Event::WaitSettled(Settlement { wait_id: id.clone(), how, keys, text }.into())))
}

/// Nothing, for the answer that was given before.
pub fn answer(row: &Wait, answer: String) -> Result<Option<Event>> {
    text::required(&answer, "the answer")?;
    let id = &row.wait_id;
    match (&row.question, &row.answer) {
        (None, _) => Err(Error::refused(format!("{id} asks no question"))
            .advise("settle it with {}", [NextStep::Acknowledge(id.clone())])),
        (_, Some(given)) if *given == answer => Ok(None),
        (_, Some(given)) => Err(Error::conflict(format!("{id} was answered already: {}", text::excerpt(given, 200)))),
        _ if row.settled => Err(Error::refused(format!("{id} is {}", row.state))),
        _ => {
            let settlement =
                Settlement { wait_id: id.clone(), how: Settled::Answered, keys: Vec::new(), text: Some(answer) };
            Ok(Some(Event::WaitSettled(settlement.into())))
        }
    }
}
