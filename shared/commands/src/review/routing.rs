//! Asking for a task's reviews.

use fairway_append::{Record, Transaction, Writer};
use fairway_model::git::Sighting;
use fairway_model::review::{Ask, Routing};
use fairway_model::tasks::Transition;
use fairway_model::{Error, Event, Result, Status, TaskId, text};
use fairway_rules::review::{RouteRequest, asks_for, nobody_can_be_asked, policy_of, unroutable_among};
use fairway_rules::waits::{Action, ReviewWait, review_waits};
use fairway_rules::wakes;
use fairway_state::Task;
use fairway_store::Scope;
use schemars::JsonSchema;
use serde::Serialize;

use crate::tasks::{check_transition, look_at_git, record_sighting};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct RouteOutcome {
    pub task_id: TaskId,
    pub status: Status,
    pub branch: Option<String>,
    pub commit_sha: Option<String>,
    pub reason: Option<String>,
    pub review_waits: Vec<Asked>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Asked {
    #[serde(flatten)]
    pub wait: ReviewWait,
    /// How the reviewer will hear of the request without anyone lifting a finger, if they will.
    pub told_by: Option<String>,
}

pub fn route_review(writer: &mut Writer, id: &TaskId, request: &RouteRequest) -> Result<RouteOutcome> {
    let sighting = look_at_git(writer, id, &request.revision, true)?;
    writer.write(|tx| {
        tx.load(Scope::Task(id.clone()))?;
        record_sighting(tx, id, &sighting)?;
        let task = tx.task(id)?;
        if tx.view().is_finished(&task) {
            let hint = format!("reopen it with `fairway set-status {id} in_progress --reopen`");
            return Err(Error::refused(format!("{id} is {}", task.status)).hint(hint));
        }
        let asks = asks_for(tx.view(), &task, request)?;
        if asks.is_empty() && policy_of(tx.view(), &task).requirements.is_empty() {
            return Err(Error::refused(format!(
                "{id} names no review domain, and no review route matches its changes"
            ))
            .hint("pass --reviewer ROLE or --path PATH"));
        }
        if let lost @ [_, ..] = unroutable_among(tx.view(), &task, &asks).as_slice() {
            return Err(nobody_can_be_asked(id, lost));
        }
        let review = Status::known(Status::REVIEW);
        if task.status.is(Status::IN_PROGRESS) && tx.config.states.has(Status::REVIEW) {
            check_transition(tx, &task, &review)?;
            let moved = Transition::plain(task.status.clone(), review);
            tx.record(id, Event::StatusChanged(moved.into()))?;
        }
        let mut warnings = sighting.caveats();
        let for_the_author = tx.caller.role.as_ref().is_some_and(|role| *role != task.owner);
        let guessed = sighting.branch.is_none()
            && request.revision.commit.is_none()
            && sighting.content.as_ref() != task.routed_content();
        if for_the_author && guessed && sighting.changed_paths.is_empty() {
            warnings.push(format!(
                "{id} has no branch, so this is your own HEAD; if its work is elsewhere, route again with --branch"
            ));
        }
        record_routing(tx, &task, asks, request, &sighting)?;
        let watcher_sends = tx.reader.watcher_health()?.sending;
        let view = tx.view();
        let task = view.task(id)?;
        let asked = |wait: ReviewWait| {
            let untold = wait.action == Action::DeliverNotification;
            Asked { told_by: wakes::told_by(view, task, &wait, watcher_sends).filter(|_| untold), wait }
        };
        Ok(RouteOutcome {
            task_id: id.clone(),
            status: task.status.clone(),
            branch: task.branch.clone(),
            commit_sha: task.commit_sha.clone(),
            reason: request.reason.clone(),
            review_waits: review_waits(view, task).into_iter().map(asked).collect(),
            warnings,
        })
    })
}

/// Routes as `set-status review` does: what cannot be asked is a warning.
pub(crate) fn route_leniently(
    tx: &mut Transaction<'_>,
    id: &TaskId,
    request: &RouteRequest,
    sighting: &Sighting,
) -> Result<Vec<String>> {
    let task = tx.task(id)?;
    let asks = asks_for(tx.view(), &task, request)?;
    let lost = unroutable_among(tx.view(), &task, &asks);
    let warning = (!lost.is_empty()).then(|| nobody_can_be_asked(id, &lost).to_string());
    record_routing(tx, &task, asks, request, sighting).map(|()| warning.into_iter().chain(sighting.caveats()).collect())
}

fn record_routing(
    tx: &mut Transaction<'_>,
    task: &Task,
    asks: Vec<Ask>,
    request: &RouteRequest,
    sighting: &Sighting,
) -> Result<()> {
    let Sighting { content, branch, .. } = sighting.clone();
    let policy = policy_of(tx.view(), task);
    let added: Vec<_> = asks.iter().map(|ask| ask.domain.clone()).filter(|domain| !policy.covers(domain)).collect();
    let changes =
        |ask: &Ask| task.rounds.get(&ask.domain).is_none_or(|round| round.would_change(ask, content.as_ref()));
    if asks.iter().any(changes)
        || !added.is_empty()
        || content.as_ref() != task.routed_content()
        || branch != task.branch
    {
        let routing = Routing { asks, added, content, branch, reason: text::given(request.reason.clone()) };
        tx.record(task.id(), Event::Routed(routing.into()))?;
    }
    Ok(())
}
