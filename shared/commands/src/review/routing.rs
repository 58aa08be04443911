//! Asking for a task's reviews.

use fairway_append::Writer;
use fairway_host::Purpose;
use fairway_model::{NextStep, Result, Status, TaskId};
use fairway_rules::decisions::routing::decide_routing;
use fairway_rules::explain::Asker;
use fairway_rules::gates::check_to_run;
use fairway_rules::review::RouteRequest;
use fairway_rules::waits::{ReviewWait, review_waits};
use fairway_rules::wakes;
use fairway_store::Scope;
use schemars::JsonSchema;
use serde::Serialize;

use crate::tasks::{carry_out, look_at_git, record_sighting};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct RouteOutcome {
    pub task_id: TaskId,
    pub status: Status,
    pub branch: Option<String>,
    pub commit_sha: Option<String>,
    pub reason: Option<String>,
    pub review_waits: Vec<Asked>,
    pub warnings: Vec<String>,
    /// A check that has yet to pass on what was routed.
    #[serde(skip)]
    pub next_step: Option<NextStep>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Asked {
    #[serde(flatten)]
    pub wait: ReviewWait,
    /// How the reviewer will hear of the request without anyone lifting a finger, if they will.
    pub told_by: Option<String>,
}

pub fn route_review(writer: &mut Writer, id: &TaskId, request: &RouteRequest) -> Result<RouteOutcome> {
    let seen = look_at_git(writer, id, &request.revision, Purpose::Routing)?;
    writer.write(|tx| {
        tx.load(Scope::Task(id.clone()))?;
        record_sighting(tx, id, &seen.sighting)?;
        let decision = decide_routing(tx.view(), tx.caller, tx.view().task(id)?, request, seen.content.clone())?;
        let mut warnings = carry_out(tx, id, decision)?;
        let watcher_sends = tx.reader.watcher_health()?.sending;
        let view = tx.view();
        let task = view.task(id)?;
        let waits = review_waits(view, task);
        warnings.extend(waits.iter().filter_map(wakes::unheard));
        let asked = |mut wait: ReviewWait| {
            let told_by = wait.hearing.as_ref().filter(|_| wait.is_owed).map(|by| by.describe(watcher_sends));
            Asker { view, caller: tx.caller }.tailor_review(&mut wait);
            Asked { told_by, wait }
        };
        Ok(RouteOutcome {
            task_id: id.clone(),
            status: task.status.clone(),
            branch: task.branch.clone(),
            commit_sha: task.commit_sha.clone(),
            reason: request.reason.clone(),
            review_waits: waits.into_iter().map(asked).collect(),
            next_step: check_to_run(view, task),
            warnings,
        })
    })
}
