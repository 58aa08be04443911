//! Moving a task between states.

use fairway_append::{Record, Transaction, Writer};
use fairway_host::{ProjectRepo, Purpose, Seen};
use fairway_model::tasks::TaskRecord;
use fairway_model::{Error, Result, Status, TaskId};
use fairway_rules::decisions::Decision;
use fairway_rules::decisions::routing::decide_lenient_routing;
use fairway_rules::decisions::status::{Circumstances, StatusRequest, decide_status};
use fairway_rules::review::RouteRequest;
use fairway_rules::waits::review_waits;
use fairway_rules::wakes::unheard;
use fairway_state::Holds;
use fairway_store::Scope;
use schemars::JsonSchema;
use serde::Serialize;

use super::{look_at_git, record_sighting};
use crate::sessions::leave_finished_tasks;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct StatusChange {
    #[serde(flatten)]
    pub task: TaskRecord,
    pub warnings: Vec<String>,
}

pub fn set_status(writer: &mut Writer, id: &TaskId, request: StatusRequest) -> Result<StatusChange> {
    set_statuses(writer, std::slice::from_ref(id), &request).map(|mut changes| changes.remove(0))
}

/// Moves all of them or none. Each goes after those among them that hold it, so their order does not matter.
pub fn set_statuses(writer: &mut Writer, ids: &[TaskId], request: &StatusRequest) -> Result<Vec<StatusChange>> {
    let config = writer.config();
    let to = config.states.named(&request.status)?;
    let (routes, revision) = (to.is(Status::REVIEW), &request.revision);
    if ids.is_empty() {
        return Err(Error::usage("no task is named"));
    }
    if ids.len() > 1 && (revision.commit.is_some() || revision.branch.is_some()) {
        return Err(Error::usage("a commit or a branch belongs to one task").hint("name one task at a time"));
    }
    let purpose = if routes { Purpose::Routing } else { Purpose::Judging };
    let looks = config.states.closes(&to) || routes || revision.commit.is_some();
    let look = |id| Ok((id, looks.then(|| look_at_git(writer, id, revision, purpose)).transpose()?));
    let looked_at = ids.iter().map(look).collect::<Result<Vec<_>>>()?;
    let outset = to.is(Status::IN_PROGRESS).then(|| ProjectRepo::open(&writer.project)?.ok()?.outset()).flatten();
    writer.write(|tx| {
        let tasks = ids.iter().map(|id| tx.task(id)).collect::<Result<Vec<_>>>()?;
        tx.reader.load_holds(tx.world, tasks.iter().map(|task| &*task.definition))?;
        let (mut left, mut changes) = (looked_at.clone(), Vec::new());
        while !left.is_empty() {
            let view = tx.view();
            let is_left = |held: &TaskId| left.iter().any(|(id, _)| *id == held);
            let is_free = |id| {
                view.find_task(id)
                    .is_some_and(|task| !Holds { blocked_above: None, ..view.holds(task) }.all().any(is_left))
            };
            let (id, seen) = left.remove(left.iter().position(|(id, _)| is_free(id)).unwrap_or(0));
            let mut found = Circumstances { outset: outset.clone(), ..Circumstances::default() };
            if request.force || to.is(Status::CANCELLED) {
                let presence = tx.reader.presence(&tx.caller.party())?;
                found.was_started = presence.and_then(|presence| presence.session?.started_for).is_some();
            }
            if to.is(Status::CANCELLED) {
                found.dependants = tx.reader().open_dependants(id)?;
                found.dependants.retain(|dependant| !ids.contains(dependant));
            }
            changes.push(move_task(tx, id, request, found, seen)?);
        }
        if config.states.is_terminal(&to) {
            leave_finished_tasks(tx)?;
        }
        Ok(changes)
    })
}

fn move_task(
    tx: &mut Transaction<'_>,
    id: &TaskId,
    request: &StatusRequest,
    mut found: Circumstances,
    seen: Option<Seen>,
) -> Result<StatusChange> {
    let (before, to) = (tx.task(id)?, tx.config.states.named(&request.status)?);
    let routes = to.is(Status::REVIEW);
    if let Some(seen) = seen.as_ref().filter(|_| routes || before.status != to) {
        record_sighting(tx, id, &seen.sighting)?;
    }
    found.commit = seen.as_ref().and_then(Seen::commit);
    found.outset.take_if(|_| before.started);
    let decision = decide_status(tx.view(), tx.caller, tx.view().task(id)?, request, found)?;
    let mut warnings = carry_out(tx, id, decision)?;
    if let Some(seen) = seen.filter(|_| routes) {
        let (reason, revision) = (request.reason.clone(), request.revision.clone());
        let request = RouteRequest { reason, revision, ..RouteRequest::default() };
        let decision = decide_lenient_routing(tx.view(), tx.view().task(id)?, &request, seen.content)?;
        warnings.extend(carry_out(tx, id, decision)?);
        tx.load(Scope::Task(id.clone()))?;
        warnings.extend(review_waits(tx.view(), tx.view().task(id)?).iter().filter_map(unheard));
    }
    Ok(StatusChange { task: tx.task(id)?.record.clone(), warnings })
}

/// Records a decision's events, and gives its warnings.
pub(crate) fn carry_out(tx: &mut Transaction<'_>, id: &TaskId, decision: Decision) -> Result<Vec<String>> {
    tx.record_all(id, decision.events)?;
    Ok(decision.warnings)
}
