//! Moving a task between states.

use fairway_append::{Record, Transaction, Writer};
use fairway_host::{ProjectRepo, Purpose, Seen};
use fairway_model::tasks::TaskRecord;
use fairway_model::{Result, Status, TaskId};
use fairway_rules::decisions::Decision;
use fairway_rules::decisions::routing::decide_lenient_routing;
use fairway_rules::decisions::status::{Circumstances, StatusRequest, decide_status};
use fairway_rules::review::RouteRequest;
use fairway_rules::waits::review_waits;
use fairway_rules::wakes::unheard;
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
    let config = writer.config();
    let to = config.states.named(&request.status)?;
    let (routes, revision) = (to.is(Status::REVIEW), &request.revision);
    let purpose = if routes { Purpose::Routing } else { Purpose::Judging };
    let looks = config.states.closes(&to) || routes || revision.commit.is_some();
    let seen = looks.then(|| look_at_git(writer, id, revision, purpose)).transpose()?;
    let outset = to.is(Status::IN_PROGRESS).then(|| ProjectRepo::open(&writer.project)?.ok()?.outset()).flatten();
    writer.write(|tx| {
        let before = tx.task(id)?;
        tx.load_statuses(&before.dependencies)?;
        if let Some(seen) = seen.as_ref().filter(|_| routes || before.status != to) {
            record_sighting(tx, id, &seen.sighting)?;
        }
        let mut found = Circumstances {
            commit: seen.as_ref().and_then(Seen::commit),
            outset: outset.filter(|_| !before.started),
            dependants: Vec::new(),
        };
        if to.is(Status::CANCELLED) {
            found.dependants = tx.reader().open_dependants(id)?;
        }
        let decision = decide_status(tx.view(), tx.caller, tx.view().task(id)?, &request, found)?;
        let mut warnings = carry_out(tx, id, decision)?;
        if let Some(seen) = seen.filter(|_| routes) {
            let request =
                RouteRequest { reason: request.reason.clone(), revision: revision.clone(), ..RouteRequest::default() };
            let decision = decide_lenient_routing(tx.view(), tx.view().task(id)?, &request, seen.content)?;
            warnings.extend(carry_out(tx, id, decision)?);
            tx.load(Scope::Task(id.clone()))?;
            warnings.extend(review_waits(tx.view(), tx.view().task(id)?).iter().filter_map(unheard));
        }
        if config.states.is_terminal(&to) {
            leave_finished_tasks(tx)?;
        }
        Ok(StatusChange { task: tx.task(id)?.record.clone(), warnings })
    })
}

/// Records a decision's events, and gives its warnings.
pub(crate) fn carry_out(tx: &mut Transaction<'_>, id: &TaskId, decision: Decision) -> Result<Vec<String>> {
    tx.record_all(id, decision.events)?;
    Ok(decision.warnings)
}
