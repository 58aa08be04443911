//! Asking for a task's reviews.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ReviewWait;
use crate::git::{Content, Revision, Sighting};
use crate::store::Transaction;
use crate::tasks::{Task, Transition};
use crate::waits::Action;
use crate::{Domain, Error, Event, Party, Result, Role, Scope, Status, TaskId, View, Writer, text};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Routing {
    pub asks: Vec<Ask>,
    /// Domains that were not required before.
    pub added: Vec<Domain>,
    pub content: Option<Content>,
    pub branch: Option<String>,
    pub reason: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Ask {
    pub domain: Domain,
    /// The reviewer that the domain is handed to.
    pub reviewer: Option<Role>,
}

#[derive(Debug, Clone, Default)]
pub struct RouteRequest {
    pub reviewer: Option<Role>,
    pub domain: Option<Domain>,
    pub paths: Vec<String>,
    pub revision: Revision,
    pub reason: Option<String>,
}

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

impl View<'_> {
    fn reviewer_for_paths(&self, paths: &[String]) -> Option<Domain> {
        let routes: Vec<_> = self
            .config
            .review_routes
            .iter()
            .filter_map(|route| Some((route.glob().ok()?.compile_matcher(), route)))
            .collect();
        let route_of = |path: &String| routes.iter().find(|(glob, _)| glob.is_match(path.trim_start_matches("./")));
        paths.iter().find_map(route_of).map(|(_, route)| route.reviewer.as_domain())
    }

    fn asks(&self, task: &Task, request: &RouteRequest) -> Result<Vec<Ask>> {
        let mut asks: BTreeMap<_, _> =
            self.policy(task).required_domains().map(|domain| (domain.clone(), None)).collect();
        let domain = request.domain.clone().map(|domain| self.domain_named(task, domain));
        let reviewer = request.reviewer.clone().map(|reviewer| self.config.spelled(reviewer));
        if let Some(reviewer) = &reviewer {
            task.refuse_self_review(reviewer.as_str())?;
        }
        match (&domain, &reviewer) {
            (Some(domain), Some(reviewer)) => {
                if self.route(&reviewer.as_domain(), None).is_none() {
                    self.config.check_role(reviewer)?;
                }
                asks.insert(domain.clone(), Some(reviewer.clone()));
            }
            (Some(domain), None) => drop(asks.entry(domain.clone()).or_default()),
            (None, Some(reviewer)) => drop(asks.entry(reviewer.as_domain()).or_default()),
            (None, None) => {}
        }
        let by_path = match request.paths.as_slice() {
            [] if asks.is_empty() && self.policy(task).requirements.is_empty() => {
                self.reviewer_for_paths(task.changed_paths())
            }
            [] => None,
            paths => Some(self.reviewer_for_paths(paths).ok_or_else(|| {
                Error::refused(format!("no [[review_routes]] entry matches {}", text::abridged(paths, 5)))
                    .hint("add a route, or name the reviewer with --reviewer")
            })?),
        };
        if let Some(domain) = by_path {
            asks.entry(domain).or_default();
        }
        Ok(asks.into_iter().map(|(domain, reviewer)| Ask { domain, reviewer }).collect())
    }

    fn unroutable<'a>(&self, task: &Task, asks: &'a [Ask]) -> Vec<&'a Domain> {
        let lost = asks.iter().filter(|ask| ask.reviewer.is_none() && self.route_for(task, &ask.domain).is_none());
        lost.map(|ask| &ask.domain).collect()
    }

    fn told_by(&self, task: &Task, wait: &ReviewWait, watcher_sends: bool) -> Option<String> {
        let reviewer = self.route_for(task, &wait.domain)?.reviewer;
        if self.is_listening_for(&wait.domain, &reviewer) {
            return Some("`fairway wait block`, which it is waiting in".into());
        }
        let address = self.own_address(&Party::Role(reviewer)).filter(|address| address.has_transport())?;
        let when = if watcher_sends { "" } else { ", once `fairway watch --send` runs" };
        Some(format!("the watcher, at {address}{when}"))
    }
}

fn nobody_can_be_asked(id: &TaskId, domains: &[&Domain]) -> Error {
    Error::refused(format!("{id} needs review by {}, and nobody can be asked", text::listed(domains))).hint(format!(
        "add a role or a [[provider_targets]] entry for each in the config, or run `fairway route review {id} --domain {} --reviewer ROLE`",
        domains[0]
    ))
}

impl Writer {
    pub fn route_review(&mut self, id: &TaskId, request: &RouteRequest) -> Result<RouteOutcome> {
        let sighting = self.look_at_git(id, &request.revision, true)?;
        self.write(|tx| {
            tx.load(Scope::Task(id.clone()))?;
            tx.record_sighting(id, &sighting)?;
            let task = tx.task(id)?;
            if tx.view().is_finished(&task) {
                let hint = format!("reopen it with `fairway set-status {id} in_progress --reopen`");
                return Err(Error::refused(format!("{id} is {}", task.status)).hint(hint));
            }
            let asks = tx.view().asks(&task, request)?;
            if asks.is_empty() && tx.view().policy(&task).requirements.is_empty() {
                return Err(Error::refused(format!(
                    "{id} names no review domain, and no review route matches its changes"
                ))
                .hint("pass --reviewer ROLE or --path PATH"));
            }
            if let lost @ [_, ..] = tx.view().unroutable(&task, &asks).as_slice() {
                return Err(nobody_can_be_asked(id, lost));
            }
            let review = Status::known(Status::REVIEW);
            if task.status.is(Status::IN_PROGRESS) && tx.config.states.has(Status::REVIEW) {
                tx.check_transition(&task, &review)?;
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
            tx.record_routing(&task, asks, request, &sighting)?;
            let watcher_sends = tx.reader.watcher_health()?.sending;
            let view = tx.view();
            let task = view.task(id)?;
            let asked = |wait: ReviewWait| {
                let untold = wait.action == Action::DeliverNotification;
                Asked { told_by: view.told_by(task, &wait, watcher_sends).filter(|_| untold), wait }
            };
            Ok(RouteOutcome {
                task_id: id.clone(),
                status: task.status.clone(),
                branch: task.branch.clone(),
                commit_sha: task.commit_sha.clone(),
                reason: request.reason.clone(),
                review_waits: view.review_waits(task).into_iter().map(asked).collect(),
                warnings,
            })
        })
    }
}

impl Transaction<'_> {
    /// Routes as `set-status review` does: what cannot be asked is a warning.
    pub(crate) fn route_leniently(
        &mut self,
        id: &TaskId,
        request: &RouteRequest,
        sighting: &Sighting,
    ) -> Result<Vec<String>> {
        let task = self.task(id)?;
        let asks = self.view().asks(&task, request)?;
        let lost = self.view().unroutable(&task, &asks);
        let warning = (!lost.is_empty()).then(|| nobody_can_be_asked(id, &lost).to_string());
        self.record_routing(&task, asks, request, sighting)
            .map(|()| warning.into_iter().chain(sighting.caveats()).collect())
    }

    fn record_routing(
        &mut self,
        task: &Task,
        asks: Vec<Ask>,
        request: &RouteRequest,
        sighting: &Sighting,
    ) -> Result<()> {
        let Sighting { content, branch, .. } = sighting.clone();
        let policy = self.view().policy(task);
        let added: Vec<_> = asks.iter().map(|ask| ask.domain.clone()).filter(|domain| !policy.covers(domain)).collect();
        let changes =
            |ask: &Ask| task.rounds.get(&ask.domain).is_none_or(|round| round.would_change(ask, content.as_ref()));
        if asks.iter().any(changes)
            || !added.is_empty()
            || content.as_ref() != task.routed_content()
            || branch != task.branch
        {
            let routing = Routing { asks, added, content, branch, reason: text::given(request.reason.clone()) };
            self.record(task.id(), Event::Routed(routing.into()))?;
        }
        Ok(())
    }
}
