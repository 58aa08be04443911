//! Moving a task between states, past the gates or over them.

use fairway_append::{Record, Transaction, Writer};
use fairway_host::look;
use fairway_model::git::{Revision, Sighting};
use fairway_model::tasks::{TaskRecord, Transition};
use fairway_model::{Error, Event, Result, Status, TaskId, text};
use fairway_rules::gates::{refuse_unmet_gates, unmet_closing_gates};
use fairway_rules::review::RouteRequest;
use fairway_state::Task;
use fairway_store::Scope;
use schemars::JsonSchema;
use serde::Serialize;

use crate::review::route_leniently;

#[derive(Debug, Clone, Default)]
pub struct StatusRequest {
    pub status: String,
    pub reason: Option<String>,
    pub revision: Revision,
    pub reopen: bool,
    pub force: bool,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct StatusChange {
    #[serde(flatten)]
    pub task: TaskRecord,
    pub warnings: Vec<String>,
}

pub fn set_status(writer: &mut Writer, id: &TaskId, request: StatusRequest) -> Result<StatusChange> {
    let config = writer.config();
    let to = config.states.named(&request.status)?;
    let reason = text::given(request.reason);
    if request.force && reason.is_none() && !config.gates.allow_force_without_reason {
        return Err(
            Error::refused("--force needs --reason").hint("say why the gates do not apply; reports will show it")
        );
    }
    let (closes, routes) = (config.states.closes(&to), to.is(Status::REVIEW));
    let sighting = match closes || routes || request.revision.commit.is_some() {
        true => Some(look_at_git(writer, id, &request.revision, routes)?),
        false => None,
    };
    writer.write(|tx| {
        let task = tx.task(id)?;
        let mut warnings = Vec::new();
        if task.status != to {
            check_move(tx, &task, &to, request.reopen, reason.is_some())?;
        }
        if let Some(sighting) = sighting.as_ref().filter(|_| routes || task.status != to) {
            record_sighting(tx, id, sighting)?;
        }
        if task.status != to || reason.is_some() && to.is(Status::BLOCKED) {
            let task = tx.task(id)?;
            let mut overridden = Vec::new();
            if closes && request.force {
                overridden = unmet_closing_gates(tx.view(), &task).into_iter().map(|gate| gate.detail).collect();
                warnings.extend(overridden.iter().map(|gate| format!("overridden: {gate}")));
            } else if closes {
                refuse_unmet_gates(tx.view(), &task, &to)?;
            }
            let commit_sha =
                sighting.as_ref().and_then(|seen| seen.content.as_ref()).map(|content| content.commit.clone());
            let (from_status, finished) = (task.status.clone(), config.states.is_terminal(&to));
            if finished {
                warnings.extend(task.handbacks_lost_by_finishing(tx.caller.role.as_ref()));
            }
            let transition =
                Transition { from_status, to_status: to, finished, reason: reason.clone(), commit_sha, overridden };
            tx.record(id, Event::StatusChanged(transition.into()))?;
        }
        if let Some(sighting) = sighting.filter(|_| routes) {
            warnings.extend(route_leniently(tx, id, &RouteRequest { reason, ..RouteRequest::default() }, &sighting)?);
        }
        Ok(StatusChange { task: tx.task(id)?.record.clone(), warnings })
    })
}

/// Git is asked before the write lock is taken, because it can be slow.
pub(crate) fn look_at_git(writer: &mut Writer, id: &TaskId, revision: &Revision, routing: bool) -> Result<Sighting> {
    let snapshot = writer.snapshot(Scope::TaskAlone(id.clone()), None)?;
    let task = snapshot.view().task(id)?;
    let caller_is_author = match (&writer.caller.role, &writer.caller.session) {
        (Some(role), _) => *role == task.owner,
        (None, Some(session)) => task.author_session.as_ref().is_none_or(|author| author == session),
        (None, None) => true,
    };
    look(&writer.project, task, revision, routing && caller_is_author)
}

pub(crate) fn record_sighting(tx: &mut Transaction<'_>, id: &TaskId, sighting: &Sighting) -> Result<()> {
    let unchanged = *tx.task(id)?.sighting().map_or(&Sighting::default(), |seen| seen.fact) == *sighting;
    if unchanged { Ok(()) } else { tx.record(id, Event::GitSeen(sighting.clone().into())).map(drop) }
}

/// The branch of a finished task goes on to other work, which says nothing about this one.
pub(super) fn record_sighting_if_open(tx: &mut Transaction<'_>, id: &TaskId, sighting: &Sighting) -> Result<()> {
    let task = tx.task(id)?;
    if tx.view().is_finished(&task) { Ok(()) } else { record_sighting(tx, id, sighting) }
}

pub(crate) fn check_transition(tx: &Transaction<'_>, task: &Task, to: &Status) -> Result<()> {
    let states = &tx.config.states;
    if states.permits(&task.status, to) {
        return Ok(());
    }
    let onward: Vec<_> = states.allowed.iter().filter(|next| states.permits(&task.status, next)).collect();
    Err(Error::refused(format!("[states] transitions does not let {} go from {} to {to}", task.id(), task.status))
        .hint(format!("from {} it can go to: {}", task.status, text::listed(onward))))
}

fn check_move(tx: &Transaction<'_>, task: &Task, to: &Status, reopen: bool, has_reason: bool) -> Result<()> {
    let id = task.id();
    if tx.view().is_finished(task) && !reopen {
        return Err(Error::refused(format!("{id} is {}", task.status)).hint("pass --reopen to move it anyway"));
    }
    if to.is(Status::BLOCKED) && tx.config.gates.require_blocked_reason && !has_reason {
        return Err(Error::refused(format!("blocking {id} needs a reason")).hint("pass --reason"));
    }
    if tx.view().is_finished(task) { Ok(()) } else { check_transition(tx, task, to) }
}
