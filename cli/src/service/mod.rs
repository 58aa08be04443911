//! The watcher and the dashboard as services of the user's own systemd or launchd.

mod definition;
mod launchd;
mod manager;
mod systemd;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use fairway_host::{logs_an_agent_in, variable};
use fairway_model::{Error, Result, text};
use fairway_store::ProjectList;
use schemars::JsonSchema;
use serde::Serialize;

use self::definition::{AUTHOR, Definition, VERSION};
use self::launchd::Launchd;
pub use self::manager::ServiceState;
use self::manager::{Manager, Server};
use self::systemd::Systemd;
use crate::siblings;

/// Long enough for a server that cannot start to exit, and shorter than the pause before its restart.
const SETTLING: Duration = Duration::from_secs(1);

#[derive(Serialize, JsonSchema)]
pub struct ServiceReport {
    /// `systemd` or `launchd`.
    pub manager: &'static str,
    pub services: Vec<ServiceRow>,
    /// The dashboard's, while it runs.
    pub url: Option<String>,
    pub warnings: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct ServiceRow {
    pub name: Server,
    pub state: ServiceState,
    pub pid: Option<u32>,
    /// Its unit or property list.
    pub file: PathBuf,
    /// A command that shows its log.
    pub log: String,
}

impl ServiceReport {
    pub fn all_run(&self) -> bool {
        self.services.iter().all(|service| service.state == ServiceState::Running)
    }
}

pub struct Services(Box<dyn Manager>);

impl Services {
    pub fn open() -> Result<Self> {
        let home = std::env::home_dir().ok_or_else(|| Error::not_found("this user has no home").hint("set HOME"))?;
        let manager: Result<Box<dyn Manager>> = match (which::which("launchctl"), which::which("systemctl")) {
            (Ok(launchctl), _) => Launchd::reach(launchctl, &home).map(|it| Box::new(it) as _),
            (_, Ok(systemctl)) => Systemd::reach(systemctl).map(|it| Box::new(it) as _),
            (Err(_), Err(_)) => Err(Error::not_found("this machine has neither systemd nor launchd")),
        };
        manager.map(Self).map_err(|error| {
            error.hint("run `fairway watch --send --all` and `fairway dashboard --all` in tmux, or under a supervisor")
        })
    }

    /// Again after an upgrade, it restarts both on the new binaries.
    pub fn install(&self) -> Result<ServiceReport> {
        let list = ProjectList::read()?;
        [siblings::WATCHER, siblings::DASHBOARD].into_iter().try_for_each(|name| siblings::find(name).map(drop))?;
        let mut definitions = Vec::new();
        for &server in Server::ALL {
            let file = self.0.file(server);
            if file.exists() && self.written(server).is_none() {
                // It names one project, which would lose its watcher in silence.
                return Err(Error::conflict(format!("{} was not written by this command", file.display()))
                    .hint("run `fairway project add` in its project, stop that service, and delete the file"));
            }
            definitions.push(Definition::of(server, &list)?);
        }
        for definition in &definitions {
            let (file, content) = (self.0.file(definition.server), self.0.render(definition)?);
            write_private(&file, &content).map_err(|error| Error::file("write", &file, &error))?;
            self.0.restart(definition.server)?;
        }
        self.0.outlast_logins();
        std::thread::sleep(SETTLING);
        let mut report = self.status()?;
        report.warnings.extend(keys_left_behind(&list));
        Ok(report)
    }

    pub fn remove(&self) -> Result<ServiceReport> {
        for &server in Server::ALL.iter().filter(|&&server| self.written(server).is_some()) {
            self.0.remove(server)?;
        }
        self.status()
    }

    pub fn status(&self) -> Result<ServiceReport> {
        let mut report =
            ServiceReport { manager: self.0.name(), services: Vec::new(), url: None, warnings: Vec::new() };
        let mut is_old = false;
        for &name in Server::ALL {
            let (file, written) = (self.0.file(name), self.written(name));
            let (state, pid) = if written.is_some() { self.0.state(name)? } else { (ServiceState::NotInstalled, None) };
            if written.is_none() && file.exists() {
                report.warnings.push(format!("{} was not written by this command, and is left alone", file.display()));
            }
            is_old |= written.is_some_and(|content| !content.contains(&format!("{AUTHOR} {VERSION}.")));
            report.services.push(ServiceRow { name, state, pid, file, log: self.0.log(name) });
        }
        if report.services.iter().all(|service| service.state == ServiceState::NotInstalled) {
            return Ok(report);
        }
        report.warnings.extend(is_old.then(|| "another version set these up; run `fairway service install`".into()));
        report.warnings.extend(self.0.caveat());
        match ProjectList::read() {
            Ok(list) => {
                let serves = |it: &ServiceRow| it.name == Server::Dashboard && it.state == ServiceState::Running;
                report.url = report.services.iter().any(serves).then(|| format!("http://{}", list.dashboard.listen));
                let advice = "no project is listed; run `fairway project add` in each";
                report.warnings.extend(list.entries.is_empty().then(|| advice.into()));
            }
            Err(error) => report.warnings.push(error.message),
        }
        Ok(report)
    }

    /// The server's file, if `install` wrote it.
    fn written(&self, server: Server) -> Option<String> {
        fs::read_to_string(self.0.file(server)).ok().filter(|content| content.contains(AUTHOR))
    }
}

/// A proxy's address can hold a password.
fn write_private(file: &Path, content: &str) -> io::Result<()> {
    fs::create_dir_all(file.parent().ok_or(io::ErrorKind::NotFound)?)?;
    fairway_host::replace_private(file, content)
}

const CLOUD_KEYS: [&str; 4] =
    ["AWS_BEARER_TOKEN_BEDROCK", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"];

/// What works from this shell, and would fail in the service at night. Only names are shown.
fn keys_left_behind(list: &ProjectList) -> Vec<String> {
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let is_key = |name: &str| logs_an_agent_in(name) || CLOUD_KEYS.contains(&name);
    let keys: Vec<_> = names.filter(|name| is_key(name) && variable(name).is_some()).collect();
    let for_agents = list.entries.iter().filter_map(|entry| {
        let kept = entry.variables().ok()?;
        let lacking = text::listed(keys.iter().filter(|name| !kept.contains_key(*name)));
        let file = entry.variables_file();
        (!lacking.is_empty())
            .then(|| format!("the agents of {} get {lacking} only if {} sets it", entry.name, file.display()))
    });
    let for_postgres = variable("PGPASSWORD").map(|_| "the services do not get PGPASSWORD; use ~/.pgpass".into());
    for_agents.chain(for_postgres).collect()
}
