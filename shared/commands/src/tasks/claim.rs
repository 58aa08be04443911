//! Claiming a task. A write holds only if what it read does, so a claim has one winner.

use fairway_append::{Record, Transaction, Writer};
use fairway_host::ProjectRepo;
use fairway_model::tasks::TaskRecord;
use fairway_model::{Error, NextStep, Result, Status, Subject, TaskId, text};
use fairway_queries::{ReadyFilter, ready_tasks};
use fairway_rules::budget::{SPENT, holds_back};
use fairway_rules::coordinator::{actions_on, working_step};
use fairway_rules::decisions::claim::{Claiming, decide_claim, decide_started_claim};
use fairway_rules::waits::Action;
use fairway_store::Scope;

use crate::sessions::attach_session;

#[derive(Debug, Clone, Default)]
pub struct ClaimRequest {
    /// Without one, the best ready task for the caller's role.
    pub id: Option<TaskId>,
    pub within: Option<TaskId>,
    pub branch: Option<String>,
    pub take_over: bool,
    /// Takes over only what the plan says to.
    pub only_if_abandoned: bool,
    pub reason: Option<String>,
}

pub fn claim_task(writer: &mut Writer, request: ClaimRequest) -> Result<(TaskRecord, Option<NextStep>)> {
    let reason = text::given(request.reason);
    if request.take_over && reason.is_none() {
        return Err(Error::usage("--take-over needs --reason").hint("say why the claim moves"));
    }
    let repo = ProjectRepo::open(&writer.project).and_then(Result::ok);
    let branch = request.branch.or_else(|| Some(repo.as_ref()?.working_branch()?.into()));
    let claiming =
        Claiming { take_over: request.take_over, reason, branch, outset: repo.and_then(|repo| repo.outset()) };
    writer.write(|tx| {
        let claiming = claiming.clone();
        if let Some(role) = &tx.caller.role {
            tx.config.check_role(role)?;
        }
        let started_for = tx.reader.presence(&tx.caller.party())?.and_then(|presence| presence.session?.started_for);
        if let Some(own) = started_for {
            let task = tx.task(&own)?;
            tx.load_holds(&task)?;
            let claimed = decide_started_claim(tx.view(), tx.caller, &task, request.id.as_ref(), claiming)?;
            tx.record_all(&own, claimed)?;
            return held(tx, &own);
        }
        let id = match request.id.clone() {
            Some(id) => id,
            None => best_ready_task(tx, request.within.clone())?,
        };
        if request.take_over && request.only_if_abandoned {
            tx.load(Scope::Task(id.clone()))?;
            let actions = actions_on(tx.view(), tx.view().task(&id)?);
            if actions.iter().all(|action| action.action != Action::TakeOverClaim) {
                let error = Error::conflict(format!("nothing shows that the claim on {id} was abandoned"));
                return Err(error.advise("see {}", [NextStep::Why(id)]));
            }
        }
        let task = tx.task(&id)?;
        tx.load_holds(&task)?;
        let claimed = decide_claim(tx.view(), tx.caller, &task, claiming)?;
        tx.record(&id, claimed)?;
        attach_session(tx, &id)?;
        held(tx, &id)
    })
}

/// The task as it was claimed, and the step that its work leads up to.
fn held(tx: &mut Transaction<'_>, id: &TaskId) -> Result<(TaskRecord, Option<NextStep>)> {
    let task = tx.task(id)?;
    Ok((task.record.clone(), task.status.is(Status::IN_PROGRESS).then(|| working_step(tx.view(), &task))))
}

fn best_ready_task(tx: &mut Transaction<'_>, within: Option<TaskId>) -> Result<TaskId> {
    let filter = ReadyFilter { role: tx.caller.role.clone(), within, priority: None };
    // An agent that helps itself to the next task needs no wake, and would work on all night.
    tx.load_subjects([&Subject::Project])?;
    if holds_back(tx.view(), &tx.caller.party(), None) {
        return Err(Error::refused("no task is handed out while the day's budget is spent").hint(SPENT));
    }
    ready_tasks(tx.reader, &filter)?.first().map(|task| task.id.clone()).ok_or_else(|| {
        let whom = filter.role.map(|role| format!(" for {role}")).unwrap_or_default();
        Error::not_found(format!("no task is ready{whom}")).advise("see what holds work up with {}", [NextStep::Plan])
    })
}
