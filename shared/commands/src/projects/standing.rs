//! How a listed project stands, for `project list` and `doctor`.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use fairway_model::{Error, Result};
use fairway_store::{Entry, Project, ProjectList, ProjectName, Reader};
use fairway_watching::{needed_variables, permitted_by};
use schemars::JsonSchema;
use serde::Serialize;

use crate::doctor::Check;

#[derive(Serialize, JsonSchema)]
pub struct ListedProject {
    pub name: ProjectName,
    pub path: PathBuf,
    /// Without its password. With none, the config cannot be read.
    pub database: Option<String>,
    /// Where `dashboard --all` serves it.
    pub url: String,
    /// The file from which `watch --all` takes its variables.
    pub variables_file: PathBuf,
    /// Whether its config and its database can be read.
    pub available: bool,
    /// Whether a watcher is sending its wakes.
    pub watched: bool,
    pub problems: Vec<Error>,
}

impl ListedProject {
    pub(super) fn of(list: &ProjectList, entry: &Entry) -> Self {
        let project = entry.open();
        let health = project.clone().and_then(|project| Reader::open(project)?.watcher_health());
        let (project, failure) = (project.ok(), health.as_ref().err().cloned());
        Self {
            name: entry.name.clone(),
            path: entry.path.clone(),
            database: project.as_ref().map(|project| project.database.to_string()),
            url: list.address_of(entry, project.as_ref()) + "/",
            variables_file: entry.variables_file(),
            available: health.is_ok(),
            watched: health.is_ok_and(|health| health.sending),
            problems: failure.into_iter().chain(project.iter().flat_map(|it| hindrances(entry, it))).collect(),
        }
    }
}

/// All are asked at once, so that databases which are away cost one wait.
pub fn list_projects(list: &ProjectList) -> Vec<ListedProject> {
    std::thread::scope(|scope| {
        let asked: Vec<_> = list.entries.iter().map(|entry| scope.spawn(|| ListedProject::of(list, entry))).collect();
        asked.into_iter().map(|answer| answer.join().expect("no look panics")).collect()
    })
}

/// What would keep `watch --all` from doing all that the config says.
fn hindrances(entry: &Entry, project: &Project) -> Vec<Error> {
    let found = [untrusted(entry, project), unset(entry, project)];
    found.into_iter().flat_map(|found| found.unwrap_or_else(|error| vec![error])).chain(exposed(entry)).collect()
}

fn untrusted(entry: &Entry, project: &Project) -> Result<Vec<Error>> {
    let trusted = permitted_by(&entry.trusted_config_of(project)?);
    let new = permitted_by(&project.config).into_iter().filter(|line| !trusted.contains(line));
    Ok(new.map(|line| Error::refused(line).at("not trusted yet").hint(entry.how_to_trust())).collect())
}

fn unset(entry: &Entry, project: &Project) -> Result<Vec<Error>> {
    let (set, file) = (entry.variables()?, entry.variables_file());
    let unset: BTreeSet<_> = needed_variables(&project.config).filter(|name| !set.contains_key(*name)).collect();
    let describe = |name| {
        Error::not_found(format!("{name} is not set for this project"))
            .hint(format!("add the line {name}=VALUE to {}", file.display()))
    };
    Ok(unset.into_iter().map(describe).collect())
}

fn exposed(entry: &Entry) -> Option<Error> {
    let file = entry.variables_file();
    let is_open = |path: &std::path::Path, bits| path.metadata().is_ok_and(|it| it.permissions().mode() & bits != 0);
    (is_open(&file, 0o044) && is_open(file.parent()?, 0o011))
        .then(|| Error::refused(format!("other users can read {}", file.display())).hint("run `chmod 600` on it"))
}

/// For `doctor`. Whoever keeps no list is told nothing. With the checks comes whether the project is listed.
pub fn examine_listing(project: &Project) -> (Vec<Check>, bool) {
    let warn = |error: Error| Check::warn("project", error.message, error.hint.unwrap_or_default());
    let list = match ProjectList::folder().map(|_| ProjectList::read()) {
        Err(_) => return (Vec::new(), false),
        Ok(Err(error)) => return (vec![warn(error)], false),
        Ok(Ok(list)) => list,
    };
    let mut checks: Vec<_> = list.mistakes.iter().cloned().map(warn).collect();
    let Some(entry) = list.entry_of(project) else {
        let detail = "this project is not on your list, so `--all` leaves it out";
        let remedy = "whoever trusts its config runs `fairway project add`";
        checks.extend((!list.entries.is_empty()).then(|| Check::warn("project", detail, remedy)));
        return (checks, false);
    };
    let listed = entry.open().map(|listed| listed.database.to_string());
    let elsewhere = listed.ok().filter(|listed| *listed != project.database.to_string()).map(|listed| {
        Error::conflict(format!("`--all` serves {listed}, and commands here use {}", project.database))
            .hint("set FAIRWAY_DB to the first, or list the second with `fairway project add --db`")
    });
    let problems = elsewhere.into_iter().chain(hindrances(entry, project)).map(warn).collect();
    checks.extend(Check::or_pass(problems, "project", format!("listed as {}, and trusted", entry.name)));
    (checks, true)
}
