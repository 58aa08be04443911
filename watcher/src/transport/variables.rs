//! Where a project's credentials come from, and what its programs inherit.

use std::collections::{BTreeMap, BTreeSet};
use std::env::{self, VarError};
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, RwLock};

use fairway_model::config::{Adapter, Config};
use fairway_model::sessions::Agent;
use fairway_model::text;
use fairway_store::{Entry, Location, Project, ProjectList};
use fairway_watching::secret_variables;
use tokio::process::Command;

/// These would lead one project's program to another's record.
const WHEREABOUTS: [&str; 3] = ["FAIRWAY_CONFIG", "FAIRWAY_DB", "PGPASSWORD"];

#[derive(Clone, Default)]
pub enum Variables {
    /// The process serves one project.
    #[default]
    OfTheProcess,
    /// For trying a listed project's notifier by hand: its file first, and then the shell.
    OfBoth(BTreeMap<String, String>),
    /// The process serves many, so its own environment holds no project's credentials.
    OfOneProject(Arc<OwnVariables>),
}

pub struct OwnVariables {
    file: PathBuf,
    values: BTreeMap<String, OsString>,
    of_any_project: SecretNames,
}

/// The variables that any project has named as secret. Should one be exported to the watcher, no program inherits it.
#[derive(Clone, Default)]
pub struct SecretNames(Arc<RwLock<BTreeSet<String>>>);

impl SecretNames {
    /// An agent's own login is left out. One project asking that model for advice must not log out the others' agents.
    pub fn add_those_of(&self, config: &Config) {
        let of_models = || config.advisory_provider_adapters.iter().flat_map(Adapter::variables);
        let is_login = |name: &String| of_models().any(|it| it == name) && Agent::ALL.iter().any(|it| it.reads(name));
        let names = secret_variables(config).filter(|name| !is_login(name));
        self.0.write().expect("no holder panics").extend(names.cloned());
    }
}

impl Variables {
    pub fn of_entry(entry: &Entry, values: &BTreeMap<String, String>, of_any_project: SecretNames) -> Self {
        let mut values: BTreeMap<_, OsString> = values.iter().map(|(name, it)| (name.clone(), it.into())).collect();
        values.extend(entry.config.iter().map(|config| ("FAIRWAY_CONFIG".into(), config.into())));
        if let Some(database) = &entry.database {
            values.insert("FAIRWAY_DB".into(), database.into());
            // Unless the watcher logs in to this database with it, it is another project's.
            let location = Location::parse(database, &entry.path);
            let is_used = location.is_ok_and(|it| it.server().is_some_and(|server| !server.url_has_password));
            let password = env::var_os("PGPASSWORD").filter(|_| is_used && !values.contains_key("PGPASSWORD"));
            values.extend(password.map(|password| ("PGPASSWORD".into(), password)));
        }
        Self::OfOneProject(OwnVariables { file: entry.variables_file(), values, of_any_project }.into())
    }

    pub fn for_a_trial(project: &Project) -> Self {
        let listed = ProjectList::read().ok().and_then(|list| list.entry_of(project)?.variables().ok());
        listed.map_or(Self::OfTheProcess, Self::OfBoth)
    }

    /// A variable that the config names. The error says what to do, and quotes no value.
    pub fn secret(&self, name: &str) -> Result<String, String> {
        let found = match self {
            Self::OfTheProcess => env::var(name),
            Self::OfBoth(values) => values.get(name).cloned().map_or_else(|| env::var(name), Ok),
            Self::OfOneProject(own) => {
                own.values.get(name).and_then(|it| it.to_str()).map(Into::into).ok_or(VarError::NotPresent)
            }
        };
        if let Err(VarError::NotUnicode(_)) = found {
            return Err(format!("{name} must be UTF-8 text"));
        }
        text::given(found.ok()).map(|value| value.trim().into()).ok_or_else(|| match self {
            Self::OfOneProject(own) => format!("{name} is not set; add it to {}", own.file.display()),
            Self::OfTheProcess | Self::OfBoth(_) => format!("{name} is not set; export it, then restart the watcher"),
        })
    }

    /// What the project's programs get beyond the watcher's environment.
    pub fn own(&self) -> impl Iterator<Item = (&String, &OsString)> {
        self.of_one_project().into_iter().flat_map(|own| &own.values)
    }

    /// The project's own value, or else the watcher's unless that is some project's secret.
    pub fn inherited(&self, name: &str) -> Option<OsString> {
        let Some(own) = self.of_one_project() else { return env::var_os(name) };
        let is_secret = || own.of_any_project.0.read().expect("no holder panics").contains(name);
        own.values.get(name).cloned().or_else(|| env::var_os(name).filter(|_| !is_secret()))
    }

    pub fn withhold_others_from(&self, command: &mut Command) {
        if let Some(own) = self.of_one_project() {
            let secrets = own.of_any_project.0.read().expect("no holder panics");
            secrets.iter().map(String::as_str).chain(WHEREABOUTS).for_each(|name| _ = command.env_remove(name));
        }
    }

    fn of_one_project(&self) -> Option<&OwnVariables> {
        match self {
            Self::OfOneProject(own) => Some(own),
            Self::OfTheProcess | Self::OfBoth(_) => None,
        }
    }
}
