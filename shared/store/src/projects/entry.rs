//! One project of the list, and the files that are kept for it beside the list.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use fairway_model::config::Config;
use fairway_model::{Error, Result, text};
use serde::Deserialize;

use super::{ProjectList, ProjectName, read_if_there, variables, without_values};
use crate::project::Mount;
use crate::{CONFIG_PATH, Project, Site, in_main_checkout};

#[derive(Clone, PartialEq, Eq)]
pub struct Entry {
    pub name: ProjectName,
    pub path: PathBuf,
    /// For a config that is not the usual file under `path`.
    pub config: Option<PathBuf>,
    /// In place of the config's own database. It may hold a password.
    pub database: Option<String>,
    pub mount: Mount,
    /// The list's.
    folder: PathBuf,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with a path")]
struct Written {
    path: String,
    config: Option<PathBuf>,
    database: Option<String>,
}

impl Entry {
    pub(super) fn parse(folder: &Path, name: &str, table: toml::Value, public_url: Option<&str>) -> Result<Self> {
        let name: ProjectName = name.parse()?;
        let Written { path, config, database } = table.try_into().map_err(|error: toml::de::Error| {
            Error::refused(without_values(error.message()))
                .hint("an entry has a path, and may have config and database")
        })?;
        let in_home = path.trim().strip_prefix("~/").zip(std::env::home_dir()).map(|(within, home)| home.join(within));
        let path: PathBuf = in_home.unwrap_or_else(|| path.trim().into()).components().collect();
        if !path.is_absolute() {
            return Err(Error::refused(format!("the path of {name} is not a whole one")).hint("start it with / or ~/"));
        }
        let mount = Mount { path: format!("/p/{name}"), under: public_url.map(Into::into) };
        let config = config.map(|config| path.join(config));
        Ok(Self { name, path, config, database: text::given(database), mount, folder: folder.into() })
    }

    pub fn config_path(&self) -> PathBuf {
        self.config.clone().unwrap_or_else(|| self.path.join(CONFIG_PATH))
    }

    pub(super) fn site(&self) -> Result<Site> {
        let missing = |what: &str| {
            let hint = format!("put it back, or run `fairway project remove {}`", self.name);
            Error::not_found(format!("there is no {what} at {}", self.path.display())).hint(hint)
        };
        let path = self.path.canonicalize().map_err(|_| missing("folder"))?;
        if let Some(config) = &self.config {
            return Ok(Site::of_config(config.clone()));
        }
        // A project that is gone must not pass for the one in a folder above.
        let is_here = |site: &Site| site.root == in_main_checkout(&path) && !site.is_of_a_branch;
        Site::around(&path).ok().filter(is_here).ok_or_else(|| missing("Fairway project"))
    }

    /// Neither the current folder nor `FAIRWAY_CONFIG` and `FAIRWAY_DB` have any say in it.
    pub fn open(&self) -> Result<Project> {
        let project = Project::at(self.site()?, &self.path, self.database.as_deref())?;
        Ok(project.with_automatic_backups().mounted(self.mount.clone()))
    }

    /// Stands for the project whatever it is called, so that nothing kept for it passes to another of the same name.
    fn key(&self) -> String {
        text::digest(self.config_path().as_os_str().as_encoded_bytes())[..16].into()
    }

    /// The config as `project add` last saw it.
    pub fn trusted_file(&self) -> PathBuf {
        self.folder.join(format!("trusted/{}.toml", self.key()))
    }

    pub fn trusted_source(&self) -> Result<Option<String>> {
        read_if_there(&self.trusted_file())
    }

    /// A project that was never added, but written into the list, has the default config, which names no program.
    pub fn trusted_config(&self) -> Result<Config> {
        let parsed = self.trusted_source()?.map(|source| Config::parse(&source, &self.trusted_file()));
        parsed.unwrap_or_else(|| Ok(Config::default())).map_err(|error| error.hint(self.how_to_trust()))
    }

    /// Started agents may write the database's folder, so a `db_path` that is not the trusted one is refused.
    pub fn trusted_config_of(&self, project: &Project) -> Result<Config> {
        let trusted = self.trusted_config()?;
        if self.database.is_none() && trusted.fairway.db_path != project.config.fairway.db_path {
            return Err(Error::refused("the config's db_path is not trusted yet").hint(self.how_to_trust()));
        }
        Ok(trusted)
    }

    pub fn how_to_trust(&self) -> String {
        format!("a person reads {}, then runs `fairway project add` in that project", self.config_path().display())
    }

    pub fn variables_file(&self) -> PathBuf {
        ProjectList::variables_file(&self.folder, &self.name)
    }

    /// Where the variables wait while the project is off the list.
    pub fn shelved_variables_file(&self) -> PathBuf {
        self.folder.join(format!("env/removed-{}", self.key()))
    }

    /// The project's credentials. The dashboard never asks for them.
    pub fn variables(&self) -> Result<BTreeMap<String, String>> {
        let file = self.variables_file();
        let variables = variables::parse(&read_if_there(&file)?.unwrap_or_default(), &file)?;
        // Agents would follow it to a record that the dashboard, which never reads this file, does not show.
        match ["FAIRWAY_DB", "FAIRWAY_CONFIG"].into_iter().find(|name| variables.contains_key(*name)) {
            Some(name) => Err(Error::refused(format!("{} cannot set {name}", file.display()))
                .hint("delete that line, and give --db or --config to `fairway project add`")),
            None => Ok(variables),
        }
    }
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}", self.name, self.path.display())
    }
}
