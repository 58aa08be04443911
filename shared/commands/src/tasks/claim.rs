//! Claiming a task. The write lock makes it atomic, so a claim has one winner.

use fairway_append::{Record, Transaction, Writer};
use fairway_host::Repo;
use fairway_model::tasks::{Claim, TaskRecord};
use fairway_model::{Error, Event, Result, Status, TaskId, text};
use fairway_queries::{ReadyFilter, ready_tasks};
use fairway_state::Task;

use super::check_transition;
use crate::sessions::attach_session;

#[derive(Debug, Clone, Default)]
pub struct ClaimRequest {
    /// Without one, the best ready task for the caller's role.
    pub id: Option<TaskId>,
    pub within: Option<TaskId>,
    pub branch: Option<String>,
    pub take_over: bool,
    pub reason: Option<String>,
}

pub fn claim_task(writer: &mut Writer, request: ClaimRequest) -> Result<TaskRecord> {
    let reason = text::given(request.reason);
    if request.take_over && reason.is_none() {
        return Err(Error::usage("--take-over needs --reason").hint("say why the claim moves"));
    }
    let branch = match request.branch {
        Some(branch) => Some(branch),
        None => Repo::open(&writer.project)?.and_then(|repo| repo.working_branch()),
    };
    writer.write(|tx| {
        if let Some(role) = &tx.caller.role {
            tx.config.check_role(role)?;
        }
        let id = match request.id {
            Some(id) => id,
            None => best_ready_task(tx, request.within)?,
        };
        let task = tx.task(&id)?;
        let status = status_after_claim(tx, &task, request.take_over)?;
        let role = tx.caller.role.clone().unwrap_or_else(|| task.role.clone());
        let taken_from = task.claimant.clone().filter(|_| request.take_over);
        tx.record(&id, Event::Claimed(Claim { role, status, branch, taken_from, reason }.into()))?;
        attach_session(tx, &id)?;
        Ok(tx.task(&id)?.record.clone())
    })
}

fn best_ready_task(tx: &mut Transaction<'_>, within: Option<TaskId>) -> Result<TaskId> {
    let filter = ReadyFilter { role: tx.caller.role.clone(), within, priority: None };
    ready_tasks(tx.reader, &filter)?.first().map(|task| task.id.clone()).ok_or_else(|| {
        let whom = filter.role.map(|role| format!(" for {role}")).unwrap_or_default();
        Error::not_found(format!("no task is ready{whom}"))
            .hint("see what holds work up with `fairway coordinator plan`")
    })
}

fn status_after_claim(tx: &mut Transaction<'_>, task: &Task, take_over: bool) -> Result<Status> {
    let (id, status) = (task.id(), &task.status);
    if tx.view().is_finished(task) {
        let hint = format!("reopen it with `fairway set-status {id} todo --reopen`");
        return Err(Error::conflict(format!("{id} is {status}")).hint(hint));
    }
    if !status.is(Status::TODO) && !status.is(Status::BLOCKED) {
        let holder = task.claimant.as_ref().map(|claimant| format!(" ({claimant})")).unwrap_or_default();
        let held = Error::conflict(format!(
            "{id} is held by {}{holder}, with status {status} since {}",
            task.owner, task.status_since.at
        ));
        let hint =
            format!("take another with `fairway claim --next`, or `fairway claim {id} --take-over --reason WHY`");
        return if take_over { Ok(status.clone()) } else { Err(held.hint(hint)) };
    }
    tx.load_statuses(&task.dependencies)?;
    let unmet = tx.view().unmet_dependencies(&task.dependencies);
    if !unmet.is_empty() {
        let error = Error::refused(format!("{id} depends on unfinished work: {}", text::abridged(&unmet, 10)));
        return Err(error.hint(format!("see `fairway why {id}`")));
    }
    let started = Status::known(Status::IN_PROGRESS);
    check_transition(tx, task, &started).map(|()| started)
}
