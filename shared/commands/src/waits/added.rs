//! Adding and settling waits.

use fairway_append::{Record, Transaction, Writer};
use fairway_model::sessions::Agent;
use fairway_model::waits::{About, AddedWait, Condition, Settled, Settlement};
use fairway_model::{Error, Event, Result, Seq, Subject, TaskId, WaitId, When, text};
use fairway_rules::reach::address_named;
use fairway_rules::review::domain_named;
use fairway_rules::waits::{Wait, WaitFilter, WaitKind, WaitState, added_row, list_waits, waits_of};
use fairway_store::Scope;
use fairway_watching::{known_monitor, monitor_run};

use crate::sessions::find_session;

/// Holds the waits that name neither a task nor a track.
const DEFAULT_TRACK: &str = "general";

#[derive(Debug, Clone)]
pub struct WaitRequest {
    pub task_id: Option<TaskId>,
    pub deadline: Option<When>,
    pub wait: AddedWait,
}

#[derive(Debug, Clone)]
pub enum Selection {
    Ids(Vec<String>),
    /// The rows that match and have news.
    Matching(WaitFilter),
}

/// Adding a wait that is open already gives that one.
pub fn add_wait(writer: &mut Writer, request: WaitRequest) -> Result<Wait> {
    let WaitRequest { mut task_id, deadline, mut wait } = request;
    let condition = wait.condition;
    wait.reason = text::given(wait.reason);
    let needs = |flag: &str| Error::usage(format!("a wait on {condition} needs {flag}"));
    if condition == Condition::Answer && wait.reason.is_none() {
        return Err(needs("--reason").hint("put the question there"));
    }
    if wait.target.is_none() && wait.provider.is_some() {
        return Err(Error::usage("--provider needs --target"));
    }
    writer.write(|tx| {
        wait.deadline = deadline.map(|when| when.resolve(tx.now));
        if let Some(id) = &wait.session_id {
            task_id = task_id.or(find_session(tx, id)?.registration.task_id);
        }
        if let Some(id) = wait.monitor_id.as_ref().filter(|_| task_id.is_none()) {
            task_id = Some(known_monitor(tx, id)?.0);
        }
        match condition.about() {
            About::Work | About::Monitor if task_id.is_none() => return Err(needs("--task")),
            About::Session if task_id.is_none() && wait.session_id.is_none() => {
                return Err(needs("--task or --session"));
            }
            About::Track if wait.track_id.is_none() => return Err(needs("--track")),
            _ => {}
        }
        let subject = match &task_id {
            Some(id) => Subject::from(id),
            None => Subject::from(&*wait.track_id.get_or_insert(DEFAULT_TRACK.parse()?)),
        };
        tx.load(task_id.map_or_else(|| Scope::Subjects(vec![subject.clone()]), Scope::Task))?;
        if wait.target.is_some() {
            tx.load(Scope::Present)?;
        }
        check_provider(tx, &wait)?;
        if let Some(task) = subject.task_id().and_then(|id| tx.view().task(id).ok()) {
            wait.domain = wait.domain.map(|domain| domain_named(tx.view(), task, domain));
        }
        let seq = match same_open_wait(tx, &subject, &wait, matches!(deadline, Some(When::In(_)))) {
            Some(seq) => seq,
            None => tx.record(subject.clone(), Event::WaitAdded(wait.into()))?,
        };
        wait_on(tx, &subject, &WaitId::Added(seq))
    })
}

/// Acknowledges or cancels waits, all or none. `text` is the reason.
pub fn settle_waits(
    writer: &mut Writer,
    selection: Selection,
    how: Settled,
    text: Option<String>,
) -> Result<Vec<Wait>> {
    writer.write(|tx| {
        let rows = match selection {
            Selection::Ids(ids) => ids.iter().map(|id| find_wait(tx, id)).collect::<Result<_>>()?,
            Selection::Matching(filter) => {
                tx.load(Scope::of_listing(filter.task.as_ref(), false))?;
                let fits = |row: &Wait| {
                    if how == Settled::Cancelled {
                        row.kind == WaitKind::Generic
                    } else {
                        row.keys_to_acknowledge().next().is_some()
                    }
                };
                list_waits(tx.view(), &filter).into_iter().filter(fits).collect::<Vec<_>>()
            }
        };
        rows.iter().map(|row| settle(tx, row, how, text::given(text.clone()))).collect()
    })
}

pub fn answer_wait(writer: &mut Writer, id: &str, answer: String) -> Result<Wait> {
    text::required(&answer, "the answer")?;
    writer.write(|tx| {
        let row = find_wait(tx, id)?;
        let id = &row.wait_id;
        match (&row.question, &row.answer) {
            (None, _) => Err(Error::refused(format!("{id} asks no question"))
                .hint(format!("settle it with `fairway wait ack {id}`"))),
            (_, Some(given)) if *given == answer => Ok(row),
            (_, Some(given)) => {
                Err(Error::conflict(format!("{id} was answered already: {}", text::excerpt(given, 200))))
            }
            _ if row.settled => Err(Error::refused(format!("{id} is {}", row.state))),
            _ => {
                let settlement =
                    Settlement { wait_id: id.clone(), how: Settled::Answered, keys: Vec::new(), text: Some(answer) };
                tx.record(row.subject.clone(), Event::WaitSettled(settlement.into()))?;
                wait_on(tx, &row.subject, id)
            }
        }
    })
}

/// A deadline given as a distance moves with the clock, so it does not tell two requests apart.
fn same_open_wait(tx: &Transaction<'_>, subject: &Subject, wait: &AddedWait, any_deadline: bool) -> Option<Seq> {
    let view = tx.view();
    let (mailbox, task) = (view.world.mailbox(subject)?, subject.task_id().and_then(|id| view.task(id).ok()));
    let mut alike = mailbox.open_waits().filter(|added| {
        let deadline = if any_deadline { added.wait.deadline.or(wait.deadline) } else { wait.deadline };
        added.wait.fact == AddedWait { deadline, ..wait.clone() }
    });
    let untold = |row: Wait| row.keys_to_acknowledge().all(|key| !mailbox.was_told(&wait.waiter, key));
    alike.find(|added| untold(added_row(view, subject, task, mailbox, added))).map(|added| added.wait.id)
}

fn check_provider(tx: &Transaction<'_>, wait: &AddedWait) -> Result<()> {
    let (Some(provider), Some(target)) = (&wait.provider, &wait.target) else { return Ok(()) };
    let configured = tx.config.provider_targets.iter().any(|entry| entry.provider.as_ref() == Some(provider));
    if configured || address_named(tx.view(), Some(provider), target).has_transport() {
        return Ok(());
    }
    Err(Error::usage(format!(
        "nothing can deliver to \"{}\" by provider \"{}\"",
        text::excerpt(target, 60),
        text::excerpt(provider, 60)
    ))
    .hint(format!("use {}, tmux, or the name of a notifier", text::listed(Agent::ALL))))
}

fn settle(tx: &mut Transaction<'_>, row: &Wait, how: Settled, text: Option<String>) -> Result<Wait> {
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
    if !row.settled && row.state != WaitState::Acknowledged && (added || !keys.is_empty()) {
        tx.record(row.subject.clone(), Event::WaitSettled(Settlement { wait_id: id.clone(), how, keys, text }.into()))?;
    }
    wait_on(tx, &row.subject, id)
}

/// The row with the id that someone typed.
pub(crate) fn find_wait(tx: &mut Transaction<'_>, typed: &str) -> Result<Wait> {
    let Ok(id) = typed.parse() else { return Err(no_such_wait(tx, typed.trim())?) };
    let subject = match &id {
        WaitId::Added(seq) | WaitId::Handback(seq) => tx.reader.fact(*seq)?.map(|fact| fact.subject),
        WaitId::Monitor(monitor) => monitor_run(tx, monitor)?.map(|(task, _)| Subject::Task(task)),
        named => named.subject(),
    };
    wait_on(tx, &subject.unwrap_or(Subject::Project), &id)
}

pub(crate) fn wait_on(tx: &mut Transaction<'_>, subject: &Subject, id: &WaitId) -> Result<Wait> {
    tx.load(Scope::Subjects(vec![subject.clone()]))?;
    match waits_of(tx.view(), subject).into_iter().find(|row| row.wait_id == *id) {
        Some(row) => Ok(row),
        None => Err(no_such_wait(tx, &id.to_string())?),
    }
}

fn no_such_wait(tx: &mut Transaction<'_>, typed: &str) -> Result<Error> {
    tx.load(Scope::Open)?;
    let open = list_waits(tx.view(), &WaitFilter::default()).into_iter().map(|row| row.wait_id.to_string());
    let hint = text::suggestion(typed, open, "see `fairway wait list`");
    Ok(Error::not_found(format!("there is no wait {}", text::excerpt(typed, 140))).hint(hint))
}
