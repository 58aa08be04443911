//! Adding and settling waits.

use fairway_append::{Record, Transaction, Writer};
use fairway_model::waits::{AddedWait, Settled};
use fairway_model::{Error, Event, NextStep, Result, Subject, TaskId, WaitId, When, text};
use fairway_rules::decisions::waits;
use fairway_rules::waits::{Wait, WaitFilter, WaitKind, list_waits, waits_of};
use fairway_store::Scope;
use fairway_watching::{known_monitor, monitor_run};

use crate::sessions::find_session;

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
    let WaitRequest { task_id, deadline, wait } = request;
    writer.write(|tx| {
        let (mut wait, mut task_id) = (wait.clone(), task_id.clone());
        if let Some(id) = &wait.session_id {
            task_id = task_id.or(find_session(tx, id)?.registration.task_id);
        }
        if let Some(id) = wait.monitor_id.as_ref().filter(|_| task_id.is_none()) {
            task_id = Some(known_monitor(tx, id)?.0);
        }
        // A started agent can be started again only by news of its own task.
        if task_id.is_none() && wait.track_id.is_none() {
            task_id = tx.reader.presence(&tx.caller.party())?.and_then(|presence| presence.session?.started_for);
        }
        let subject = waits::home_of(&mut wait, task_id.as_ref())?;
        tx.load(task_id.map_or_else(|| Scope::Subjects(vec![subject.clone()]), Scope::Task))?;
        if wait.target.is_some() {
            tx.load(Scope::Present)?;
        }
        let (id, event) = waits::add(tx.view(), &subject, wait, deadline)?;
        record_on(tx, &subject, &id, event)
    })
}

/// Acknowledges or cancels waits, all or none. `text` is the reason.
pub fn settle_waits(
    writer: &mut Writer,
    selection: Selection,
    how: Settled,
    text: Option<String>,
) -> Result<Vec<Wait>> {
    let caller = writer.caller.party();
    writer.write(|tx| {
        let rows = match &selection {
            Selection::Ids(ids) => {
                let find = |id: &String| {
                    let row = find_wait(tx, id)?;
                    waits::may_settle(&caller, &row, how).map(|()| row)
                };
                ids.iter().map(find).collect::<Result<_>>()?
            }
            Selection::Matching(filter) => {
                tx.load(Scope::of_listing(filter.task.as_ref(), false))?;
                let fits = |row: &Wait| {
                    if how == Settled::Cancelled {
                        row.kind == WaitKind::Generic
                    } else {
                        row.keys_to_acknowledge().next().is_some() && waits::may_settle(&caller, row, how).is_ok()
                    }
                };
                list_waits(tx.view(), filter).into_iter().filter(fits).collect::<Vec<_>>()
            }
        };
        let text = text::given(text.clone());
        rows.iter()
            .map(|row| record_on(tx, &row.subject, &row.wait_id, waits::settle(row, how, text.clone())?))
            .collect()
    })
}

pub fn answer_wait(writer: &mut Writer, id: &str, answer: String) -> Result<Wait> {
    writer.write(|tx| {
        let row = find_wait(tx, id)?;
        record_on(tx, &row.subject, &row.wait_id, waits::answer(&row, answer.clone())?)
    })
}

/// Gives the wait as it is afterwards.
fn record_on(tx: &mut Transaction<'_>, subject: &Subject, id: &WaitId, event: Option<Event>) -> Result<Wait> {
    tx.record_all(subject.clone(), event)?;
    wait_on(tx, subject, id)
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
    Ok(Error::not_found(format!("there is no wait {}", text::excerpt(typed, 140))).suggest(
        typed,
        open,
        "see {}",
        NextStep::ALL_WAITS,
    ))
}
