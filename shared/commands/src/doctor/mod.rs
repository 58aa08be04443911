//! Whether a project is in a state to record work and wake people, with a remedy for whatever is not.

mod equipment;

use std::collections::{BTreeMap, BTreeSet};

use fairway_host::{ProjectRepo, handicaps};
use fairway_model::config::{Config, Notifier, NotifierMode, NotifierType, Remark};
use fairway_model::wakes::WatcherHealth;
use fairway_model::{Domain, Error, Party, Result, TaskId, text, vocabulary};
use fairway_rules::reach::reach_of;
use fairway_rules::review::{Hearing, preflight};
use fairway_rules::waits::review_waits;
use fairway_rules::wakes::{WakeFilter, WakeState, due_wakes, list_wakes, unattended_roles};
use fairway_state::View;
use fairway_store::{Project, Reader, Scope};
use schemars::JsonSchema;
use serde::Serialize;

use self::equipment::Environment;
pub use self::equipment::Finder;

const START_WATCHER: &str =
    "run `fairway watch --send`, or keep one running with `fairway project add` and `fairway service install`";

vocabulary! {
    pub enum Health("health") {
        Pass = "pass",
        /// It works, with less than it could.
        Warn = "warn",
        Fail = "fail",
    }
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Check {
    pub name: &'static str,
    pub status: Health,
    pub detail: String,
    pub remedy: Option<String>,
}

impl Check {
    pub fn pass(name: &'static str, detail: impl Into<String>) -> Self {
        Self { name, status: Health::Pass, detail: detail.into(), remedy: None }
    }

    pub fn warn(name: &'static str, detail: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { name, status: Health::Warn, detail: detail.into(), remedy: Some(remedy.into()) }
    }

    pub fn fail(name: &'static str, detail: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { status: Health::Fail, ..Self::warn(name, detail, remedy) }
    }

    pub fn failed(name: &'static str, error: Error) -> Self {
        Self::fail(
            name,
            error.message,
            error.hint.unwrap_or_else(|| "fix that, then run `fairway doctor` again".into()),
        )
    }

    /// `problems`, or else one check that passed.
    pub fn or_pass(problems: Vec<Self>, name: &'static str, detail: impl Into<String>) -> Vec<Self> {
        if problems.is_empty() { vec![Self::pass(name, detail)] } else { problems }
    }
}

/// Writes nothing.
pub fn examine(project: &Project, finder: Finder<'_>) -> Vec<Check> {
    let mut checks = config(project);
    checks.extend(trunk(project));
    let opened = || -> Result<_> {
        let mut reader = Reader::open(project.clone())?;
        Ok((reader.snapshot(Scope::Open, None)?, reader.watcher_health()?, Environment::of(&mut reader, finder)?))
    };
    match opened() {
        Err(error) => checks.push(Check::failed("database", error)),
        Ok((snapshot, health, environment)) => {
            let view = snapshot.view();
            checks.push(database(project, view));
            checks.extend(backups(project));
            checks.extend(routing(view));
            checks.extend(reviewers(view, &health));
            checks.extend(targets(view));
            checks.extend(person(view, &environment));
            checks.extend(environment.programs(view));
            checks.extend(handicaps(project).into_iter().map(|handicap| Check::failed("authors", handicap)));
            checks.extend(environment.variables(view.config, health.sending));
            checks.extend(watcher(view, &health));
            checks.extend(forge(view.config, &health));
        }
    }
    checks
}

fn config(project: &Project) -> Vec<Check> {
    let mistyped = project.config.remarks.iter().filter(|remark| !remark.go_only);
    let path = project.config_path.display();
    let warn = |remark: &Remark| {
        Check::warn("config", remark.describe(&project.config_source), format!("correct or remove it in {path}"))
    };
    Check::or_pass(mistyped.map(warn).collect(), "config", format!("{path} is valid"))
}

fn trunk(project: &Project) -> Option<Check> {
    let found = ProjectRepo::open(project)?.and_then(|repo| Ok(repo.trunk().transpose()?.map(String::from)));
    Some(match found.transpose()? {
        Ok(trunk) => Check::pass("git", format!("work merges into {trunk}")),
        Err(error) => Check::fail(
            "git",
            format!("{error}, so no task can close"),
            "mend that; main_branch under [fairway] in the config names the trunk",
        ),
    })
}

fn database(project: &Project, view: View<'_>) -> Check {
    // SQLite keeps its journal beside the file.
    let needed = project.database.file().into_iter().flat_map(|file| file.ancestors().take(2));
    match needed.into_iter().find(|path| rustix::fs::access(*path, rustix::fs::Access::WRITE_OK).is_err()) {
        Some(path) => Check::fail(
            "database",
            format!("{} is not writable", path.display()),
            "allow it in the sandbox, or change its permissions",
        ),
        None => Check::pass(
            "database",
            format!("{} holds {}", project.database, text::counted(view.world.head as usize, "fact")),
        ),
    }
}

/// A server's backups are its own business.
fn backups(project: &Project) -> Option<Check> {
    project.keeping.named.as_ref()?;
    let folder = project.keeping.backups.as_deref();
    let nearest = folder.and_then(|folder| folder.ancestors().find(|folder| folder.exists()));
    let is_writable = nearest.is_some_and(|folder| rustix::fs::access(folder, rustix::fs::Access::WRITE_OK).is_ok());
    Some(match folder.and_then(|folder| folder.parent()).filter(|_| is_writable) {
        Some(all) => Check::pass("backups", format!("each write is copied to {}", all.display())),
        None => Check::warn(
            "backups",
            "this process cannot write the automatic backup, so that waits for a write from one that can",
            "run the watcher outside the sandbox, or set XDG_STATE_HOME to a folder that is writable",
        ),
    })
}

fn routing(view: View<'_>) -> Vec<Check> {
    let unroutable = preflight(view).unroutable;
    let domains: BTreeSet<_> = unroutable.iter().map(|lost| &lost.domain).collect();
    let fail = |domain| {
        let tasks: Vec<_> = unroutable.iter().filter(|lost| lost.domain == domain).map(|lost| &lost.task_id).collect();
        let detail = format!("nobody can be asked for the {domain} review of {}", text::abridged(&tasks, 3));
        Check::fail("routing", detail, format!("add a [[roles]] or [[provider_targets]] entry for \"{domain}\""))
    };
    Check::or_pass(
        domains.into_iter().cloned().map(fail).collect(),
        "routing",
        "every required review has someone to ask",
    )
}

/// Requests for review that have not arrived, and will not.
fn reviewers(view: View<'_>, watcher: &WatcherHealth) -> Vec<Check> {
    let mut lost: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for wait in view.open_tasks().flat_map(|task| review_waits(view, task)).filter(|wait| wait.is_owed && wait.blocking)
    {
        let needs_watcher = matches!(wait.hearing, Some(Hearing::Woken(_)));
        let is_a_persons = view.config.forge.as_ref().is_some_and(|forge| forge.reviews_for(&wait.domain));
        if wait.hearing.is_none() && !is_a_persons || needs_watcher && !watcher.sending {
            lost.entry((wait.domain, needs_watcher)).or_default().push(wait.task_id);
        }
    }
    let fail = |((domain, needs_watcher), tasks): ((Domain, bool), Vec<TaskId>)| {
        let request = format!("the request for the {domain} review of {}", text::abridged(&tasks, 3));
        match needs_watcher {
            true => Check::fail("reviewers", format!("no watcher is there to send {request}"), START_WATCHER),
            false => Check::fail(
                "reviewers",
                format!("nobody is there to hear {request}"),
                format!(
                    "start an agent in the reviewer's role after `fairway setup`, or have the reviewer run `fairway wait block --domain {domain}`"
                ),
            ),
        }
    };
    Check::or_pass(lost.into_iter().map(fail).collect(), "reviewers", "every request for review has someone to hear it")
}

/// Whether what needs a person gets further than the watcher's output.
fn person(view: View<'_>, environment: &Environment<'_>) -> Vec<Check> {
    let program = NotifierType::DESKTOP_PROGRAM;
    let can_show = |notifier: &&Notifier| notifier.kind != NotifierType::Desktop || environment.has_a_desktop();
    let sending = view.config.escalation_notifiers().filter(|notifier| notifier.mode == NotifierMode::Send);
    let names: Vec<_> = sending.filter(can_show).map(|notifier| &notifier.name).collect();
    let failed = list_wakes(view, &WakeFilter { task: None, pending: true }).into_iter();
    let failed = failed.filter(|wake| wake.recipient == Party::Escalation && wake.state <= WakeState::Retrying);
    let causes: BTreeMap<_, _> = failed.filter_map(|wake| wake.target.zip(wake.reason)).collect();
    if names.is_empty() && causes.is_empty() {
        let detail = "questions and failed wakes reach only the watcher's output";
        let remedy = format!(
            "set up a phone with `fairway notify phone`, or have a `desktop` notifier, a desktop session and {program}"
        );
        return vec![Check::warn("person", detail, remedy)];
    }
    let report = if names.iter().any(|&name| !causes.contains_key(name)) { Check::warn } else { Check::fail };
    let problem = |(name, cause)| {
        report(
            "person",
            format!("notifier {name} is failing: {cause}"),
            format!("mend it and try `fairway notify test {name}`, or take it out of the config"),
        )
    };
    let detail = format!("questions and failed wakes go to {}", text::listed(names));
    Check::or_pass(causes.into_iter().map(problem).collect(), "person", detail)
}

fn targets(view: View<'_>) -> Vec<Check> {
    let mut problems = Vec::new();
    for target in &view.config.provider_targets {
        problems.extend(target.fault(view.config).map(|fault| {
            let detail = format!("the target for \"{}\" {fault}", target.domain);
            Check::fail(
                "targets",
                detail,
                "correct its [[provider_targets]] entry, then try it with `fairway notify test`",
            )
        }));
    }
    let wakes = view.world.subjects().flat_map(|subject| due_wakes(view, &subject));
    let unreachable = wakes.filter(|wake| wake.reach.as_ref().is_none_or(|reach| !reach.address.has_transport()));
    for party in unreachable.map(|wake| wake.recipient).collect::<BTreeSet<_>>() {
        let remedy = "have it run `fairway wait block`, start its agent after `fairway setup`, or give it a [[provider_targets]] entry";
        problems.push(Check::warn("targets", format!("{party} has news, and no address to be woken at"), remedy));
    }
    for (role, work) in unattended_roles(view) {
        let detail = format!("no agent in role {role} is there to hear of {}", text::abridged(&work, 3));
        problems.push(Check::warn(
            "targets",
            detail,
            format!("start one with FAIRWAY_ROLE={role}, after `fairway setup`"),
        ));
    }
    Check::or_pass(problems, "targets", "no wake lacks a working target")
}

/// Only the watcher asks the forge. Were this to send the token, an edited config could choose where it goes.
fn forge(config: &Config, watcher: &WatcherHealth) -> Vec<Check> {
    let Some(forge) = &config.forge else { return Vec::new() };
    let (repository, token) = (&forge.repository, &forge.token_env);
    let state = match watcher.forge.as_ref().filter(|polled| polled.repository == *repository).map(|it| &it.outage) {
        Some(None) => Check::pass("forge", format!("the watcher reads {repository}")),
        Some(Some(outage)) => Check::fail(
            "forge",
            format!("{repository} has been failing since {}: {}", outage.since, outage.cause),
            format!("the watcher tries again by itself; after a change to [forge] or {token}, restart it"),
        ),
        None => Check::warn(
            "forge",
            format!("no watcher has read {repository} yet, so pull requests and CI are not followed"),
            format!("start `fairway watch --send` with {token} set, then run this again"),
        ),
    };
    let is_exposed = forge.api().is_some_and(|api| {
        api.scheme() == "http" && !matches!(api.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
    });
    let exposed =
        is_exposed.then(|| Check::warn("forge", "the token is sent unencrypted", "give [forge] an https url"));
    let mistyped = forge.reviewers.values().flat_map(|it| &it.0).filter_map(|domain| config.doubt(domain.as_str()));
    let mistyped = mistyped.map(|doubt| Check::warn("forge", doubt, "check the domains under [forge.reviewers]"));
    [state].into_iter().chain(exposed).chain(mistyped).collect()
}

fn watcher(view: View<'_>, health: &WatcherHealth) -> Vec<Check> {
    let stranded: BTreeSet<_> = (view.parks())
        .filter(|(party, park)| park.listening_until <= view.now && reach_of(view, party, None).is_some())
        .map(|(party, _)| party)
        .collect();
    let state = if health.alive { "the watcher runs without --send" } else { "no watcher is running" };
    let mut checks = vec![match (health.sending, Vec::from_iter(stranded).as_slice()) {
        (true, _) => Check::pass("watcher", "it is running, and sends"),
        (false, []) => {
            Check::warn("watcher", format!("{state}, so only those who wait for news get it"), START_WATCHER)
        }
        (false, parked) => Check::fail(
            "watcher",
            format!("{state}, so nothing will wake {}", text::abridged(parked, 3)),
            START_WATCHER,
        ),
    }];
    let remedy = "see to that, then restart the watcher, or under --all run `fairway project add` again";
    checks.extend(health.notes.iter().map(|note| Check::warn("watcher", note, remedy)));
    let muted =
        |until| Check::warn("watcher", format!("every start and wake is muted until {until}"), "run `fairway unmute`");
    checks.extend(fairway_rules::wakes::muted_until(view, None).map(muted));
    checks
}
