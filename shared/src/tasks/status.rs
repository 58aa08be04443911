//! Moving a task between states, past the gates or over them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Task, TaskRecord};
use crate::git::{Revision, Sighting};
use crate::review::RouteRequest;
use crate::store::Transaction;
use crate::{Error, Event, Result, Scope, Status, TaskId, Writer, text};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Transition {
    pub from_status: Status,
    pub to_status: Status,
    /// Whether the new state was terminal when it was entered.
    pub finished: bool,
    pub reason: Option<String>,
    pub commit_sha: Option<String>,
    /// The gates that `--force` overrode.
    pub overridden: Vec<String>,
}

impl Transition {
    /// To a state that is not terminal, with nothing more to say.
    pub(crate) fn plain(from_status: Status, to_status: Status) -> Self {
        Self { from_status, to_status, finished: false, reason: None, commit_sha: None, overridden: Vec::new() }
    }
}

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

impl Writer {
    pub fn set_status(&mut self, id: &TaskId, request: StatusRequest) -> Result<StatusChange> {
        let config = self.config();
        let to = config.states.named(&request.status)?;
        let reason = text::given(request.reason);
        if request.force && reason.is_none() && !config.gates.allow_force_without_reason {
            return Err(
                Error::refused("--force needs --reason").hint("say why the gates do not apply; reports will show it")
            );
        }
        let (closes, routes) = (config.states.closes(&to), to.is(Status::REVIEW));
        let sighting = match closes || routes || request.revision.commit.is_some() {
            true => Some(self.look_at_git(id, &request.revision, routes)?),
            false => None,
        };
        self.write(|tx| {
            let task = tx.task(id)?;
            let mut warnings = Vec::new();
            if task.status != to {
                tx.check_move(&task, &to, request.reopen, reason.is_some())?;
            }
            if let Some(sighting) = sighting.as_ref().filter(|_| routes || task.status != to) {
                tx.record_sighting(id, sighting)?;
            }
            if task.status != to || reason.is_some() && to.is(Status::BLOCKED) {
                let task = tx.task(id)?;
                let mut overridden = Vec::new();
                if closes && request.force {
                    overridden = tx.view().unmet_closing_gates(&task).into_iter().map(|gate| gate.detail).collect();
                    warnings.extend(overridden.iter().map(|gate| format!("overridden: {gate}")));
                } else if closes {
                    tx.view().refuse_unmet_gates(&task, &to)?;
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
                warnings.extend(tx.route_leniently(
                    id,
                    &RouteRequest { reason, ..RouteRequest::default() },
                    &sighting,
                )?);
            }
            Ok(StatusChange { task: tx.task(id)?.record.clone(), warnings })
        })
    }

    /// Git is asked before the write lock is taken, because it can be slow.
    pub(crate) fn look_at_git(&mut self, id: &TaskId, revision: &Revision, routing: bool) -> Result<Sighting> {
        let snapshot = self.snapshot(Scope::TaskAlone(id.clone()), None)?;
        let task = snapshot.view().task(id)?;
        let caller_is_author = match (&self.caller.role, &self.caller.session) {
            (Some(role), _) => *role == task.owner,
            (None, Some(session)) => task.author_session.as_ref().is_none_or(|author| author == session),
            (None, None) => true,
        };
        crate::git::look(&self.project, task, revision, routing && caller_is_author)
    }
}

impl Transaction<'_> {
    pub(crate) fn record_sighting(&mut self, id: &TaskId, sighting: &Sighting) -> Result<()> {
        let unchanged = *self.task(id)?.sighting().map_or(&Sighting::default(), |seen| seen.fact) == *sighting;
        if unchanged { Ok(()) } else { self.record(id, Event::GitSeen(sighting.clone().into())).map(drop) }
    }

    /// The branch of a finished task goes on to other work, which says nothing about this one.
    pub(super) fn record_sighting_if_open(&mut self, id: &TaskId, sighting: &Sighting) -> Result<()> {
        let task = self.task(id)?;
        if self.view().is_finished(&task) { Ok(()) } else { self.record_sighting(id, sighting) }
    }

    pub(crate) fn check_transition(&self, task: &Task, to: &Status) -> Result<()> {
        let states = &self.config.states;
        if states.permits(&task.status, to) {
            return Ok(());
        }
        let onward: Vec<_> = states.allowed.iter().filter(|next| states.permits(&task.status, next)).collect();
        Err(Error::refused(format!("[states] transitions does not let {} go from {} to {to}", task.id(), task.status))
            .hint(format!("from {} it can go to: {}", task.status, text::listed(onward))))
    }

    fn check_move(&self, task: &Task, to: &Status, reopen: bool, has_reason: bool) -> Result<()> {
        let id = task.id();
        if self.view().is_finished(task) && !reopen {
            return Err(Error::refused(format!("{id} is {}", task.status)).hint("pass --reopen to move it anyway"));
        }
        if to.is(Status::BLOCKED) && self.config.gates.require_blocked_reason && !has_reason {
            return Err(Error::refused(format!("blocking {id} needs a reason")).hint("pass --reason"));
        }
        if self.view().is_finished(task) { Ok(()) } else { self.check_transition(task, to) }
    }
}
