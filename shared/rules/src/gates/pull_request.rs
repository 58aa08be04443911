//! Its pull request has this content, and can be merged.

use fairway_model::NextStep;
use fairway_model::forge::{PullRequest, PullState};
use fairway_model::git::{Standing, short};
use fairway_model::tasks::{Evidence, EvidenceResult};
use fairway_model::text;
use fairway_state::{Task, View};

use super::{Gate, GateKind};

/// What keeps a task's work from being merged on the forge.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Obstacle {
    Outage,
    /// No pull request has what is left to merge.
    Missing,
    Closed,
    /// It was merged, and no clone has shown what arrived.
    MergedUnseen,
    WrongBase,
    /// It has a commit that the clone lacks.
    Unfetched,
    /// It is at another commit than the task.
    Unpushed,
    Conflict,
    Draft,
    Running,
}

/// A CI result holds only for its own commit, while that is the newest push and no later run has begun.
///
/// Until the work lands, the pull request's own gate waits for that later run or push. After that, only a failure can.
pub(super) fn is_current_run(task: &Task, evidence: &Evidence) -> bool {
    let Some((run, pull)) = evidence.ci.as_ref().zip(task.pull_request()) else { return false };
    let has_landed_red = evidence.result == EvidenceResult::Fail && task.landing().is_some();
    evidence.commit_sha.as_ref() == Some(&pull.head)
        && (task.is_at(&pull.head) || has_landed_red && pull.state == PullState::Merged)
        && (!pull.running.contains(&run.name) || has_landed_red)
        && task
            .ci_result(&run.name, &pull.head)
            .is_some_and(|newest| newest.ci == evidence.ci && newest.result == evidence.result)
}

/// Whether a CI run of this name is under way on the task's content.
pub(super) fn is_running(view: View<'_>, task: &Task, name: &str) -> bool {
    let pull = task.pull_request().filter(|pull| view.config.forge.is_some() && pull.is_open());
    pull.is_some_and(|pull| task.is_at(&pull.head) && pull.running.iter().any(|run| run == name))
}

/// Whether the task's work has yet to reach the trunk by way of the forge.
pub fn goes_through_the_forge(view: View<'_>, task: &Task) -> bool {
    if view.config.forge.is_none() || view.is_finished(task) {
        return false;
    }
    let (seen, pull) = (task.sighting().map(|seen| seen.fact), task.pull_request());
    match seen.and_then(|seen| seen.standing.as_ref()) {
        Some(Standing::Landed { .. } | Standing::Reverted) => false,
        Some(Standing::Unmerged { .. }) => pull.is_some() || seen.is_some_and(|seen| seen.branch.is_some()),
        Some(Standing::NoChanges) => pull.is_some_and(|pull| pull.is_open()),
        Some(Standing::Lost | Standing::Unknown { .. }) | None => pull.is_some(),
    }
}

/// For a task that [`goes_through_the_forge`].
pub fn obstacle_of(task: &Task) -> Option<Obstacle> {
    if task.forge_outage().is_some() {
        return Some(Obstacle::Outage);
    }
    let Some(pull) = task.pull_request() else { return Some(Obstacle::Missing) };
    let seen = task.sighting().map(|seen| seen.fact);
    let looked = seen.and_then(|seen| seen.forge_commit.as_ref()).filter(|it| it.commit == pull.newest_commit());
    let is_fetched = looked.is_some_and(|it| it.fetched);
    let is_for_the_trunk = seen.and_then(|seen| seen.trunk.as_ref()).is_none_or(|trunk| *trunk == pull.base);
    Some(match pull.state {
        PullState::Closed => Obstacle::Closed,
        PullState::Merged if is_fetched || !is_for_the_trunk => Obstacle::Missing,
        PullState::Merged => Obstacle::MergedUnseen,
        PullState::Open if !task.is_at(&pull.head) && looked.is_some() && !is_fetched => Obstacle::Unfetched,
        PullState::Open if !task.is_at(&pull.head) => Obstacle::Unpushed,
        PullState::Open if pull.conflicts => Obstacle::Conflict,
        PullState::Open if !is_for_the_trunk => Obstacle::WrongBase,
        PullState::Open if pull.draft => Obstacle::Draft,
        PullState::Open if !pull.running.is_empty() => Obstacle::Running,
        PullState::Open => return None,
    })
}

/// The step that follows a change to the work, which needs its reviews again.
pub(super) fn with_new_content(task: &Task) -> NextStep {
    let step = if task.routed_content().is_some() { NextStep::RouteReview } else { NextStep::Why };
    step(task.id().clone())
}

impl Obstacle {
    /// What is wrong, and a step that is safe in a prompt. Each waits, since only the next poll shows what was done.
    pub fn advice(self, task: &Task) -> (String, NextStep) {
        let (id, pull) = (task.id(), task.pull_request().map(|seen| seen.fact));
        let wait = NextStep::AwaitTask(id.clone());
        let trunk = task.sighting().map_or("the trunk", |seen| seen.fact.trunk_name());
        let name = pull.map_or("its pull request".into(), |pull| format!("pull request #{}", pull.number));
        let field = |read: fn(&PullRequest) -> &str| text::excerpt(pull.map_or("", read), 100);
        let (head, base) = (field(|pull| short(&pull.head)), field(|pull| &pull.base));
        match self {
            Self::Outage => {
                let outage = task.forge_outage().map(|outage| format!(" since {}: {}", outage.since, outage.cause));
                (format!("the forge cannot be read{}", outage.unwrap_or_default()), wait)
            }
            Self::Missing if pull.is_none() => {
                ("it has no pull request".into(), wait.after("push its branch, and open a pull request"))
            }
            Self::Missing => (
                format!("{name} was merged into {base}, and {trunk} lacks some of the task's work"),
                wait.after("fetch, push its branch, and open a pull request for what is left"),
            ),
            Self::Closed => (
                format!("{name} was closed without a merge"),
                wait.after("read why its pull request was closed; then reopen it, open another or cancel the task"),
            ),
            Self::MergedUnseen => (
                format!("{name} was merged at commit {head}, and what arrived has not been seen"),
                NextStep::MergeReady(id.clone()).after("run git fetch"),
            ),
            Self::WrongBase => (
                format!("{name} merges into {base}, and not into {trunk}"),
                wait.after("make the trunk the base of its pull request, once what it is stacked on has merged"),
            ),
            Self::Unfetched => (
                format!("{name} has commit {head}, which this clone lacks"),
                NextStep::MergeReady(id.clone()).after("pull its branch"),
            ),
            Self::Unpushed => {
                (format!("{name} is at commit {head}, and the task is at another"), wait.after("push its branch"))
            }
            Self::Conflict => (
                format!("{name} conflicts with {base}"),
                with_new_content(task).after("fetch, rebase its branch, resolve the conflict, and push"),
            ),
            Self::Draft => (format!("{name} is a draft"), wait.after("mark its pull request as ready for review")),
            Self::Running => {
                let runs = pull.map(|pull| text::abridged(&pull.running, 5)).unwrap_or_default();
                (format!("CI is still running on {name}: {runs}"), wait)
            }
        }
    }
}

pub(super) fn pull_request_gate(view: View<'_>, task: &Task) -> Option<Gate> {
    if !goes_through_the_forge(view, task) {
        return None;
    }
    let outcome = match obstacle_of(task) {
        Some(obstacle) => Err(obstacle.advice(task)),
        None => Ok(format!("pull request #{} has this content", task.pull_request()?.number)),
    };
    // The work is in the pull request, so a clone that sees none must not close the task as one with nothing to merge.
    let is_elsewhere = task.shows_no_changes();
    let must_land = view.config.gates.require_landed_before_done;
    let kind = if is_elsewhere && must_land { GateKind::Git } else { GateKind::PullRequest };
    Some(Gate::new(kind, "pull_request", true, outcome))
}

/// Takes the place of the advice to merge, which would go round the forge. It blocks nothing.
pub(super) fn merge_on_the_forge(view: View<'_>, task: &Task) -> Option<Gate> {
    let forge = view.config.forge.as_ref().filter(|_| goes_through_the_forge(view, task))?;
    let (wait, number) = (NextStep::AwaitTask(task.id().clone()), task.pull_request().map_or(0, |pull| pull.number));
    let advice = match obstacle_of(task) {
        Some(obstacle) => obstacle.advice(task),
        None if forge.authors_merge => {
            (format!("pull request #{number} is ready to be merged"), wait.after("merge its pull request on the forge"))
        }
        None => (format!("pull request #{number} waits for a person to merge it"), wait),
    };
    Some(Gate::new(GateKind::PullRequest, "merged", false, Err(advice)))
}
