//! The user's list of projects, which `--all` serves. It lies outside every repo, where no sandboxed agent can write.

mod entry;
mod following;
mod name;
mod variables;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use fairway_model::config::Dashboard;
use fairway_model::{Error, ErrorKind, Result, limits, text};
use serde::Deserialize;

pub use entry::Entry;
pub use following::ListFollower;
pub use name::ProjectName;

use crate::Project;

#[derive(Debug, Clone)]
pub struct ProjectList {
    /// `$XDG_CONFIG_HOME/fairway`.
    pub folder: PathBuf,
    /// For `dashboard --all`.
    pub dashboard: Dashboard,
    pub entries: Vec<Entry>,
    /// What is wrong with each entry that is left out. A mistake in one costs no other its place.
    pub mistakes: Vec<Error>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    dashboard: WrittenDashboard,
    projects: BTreeMap<toml::Spanned<String>, toml::Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct WrittenDashboard {
    listen: Option<String>,
    public_url: Option<String>,
}

impl ProjectList {
    pub const FILE: &str = "projects.toml";

    pub fn folder() -> Result<PathBuf> {
        let named = std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
        let settings = named.or_else(|| Some(std::env::home_dir()?.join(".config")));
        let homeless = || Error::not_found("this user has no home for a list of projects").hint("set HOME");
        Ok(settings.ok_or_else(homeless)?.join("fairway"))
    }

    /// For a command line with `--all`.
    pub fn takes_no_project() -> Error {
        Error::usage("--all serves your list of projects, so it takes no --config or --db")
            .hint("give those to `fairway project add`")
    }

    pub fn read() -> Result<Self> {
        let folder = Self::folder()?;
        Self::parse(&folder, &Self::source(&folder)?)
    }

    pub fn source(folder: &Path) -> Result<String> {
        Ok(read_if_there(&folder.join(Self::FILE))?.unwrap_or_default())
    }

    /// No error quotes a value, which could hold a database's password.
    pub fn parse(folder: &Path, source: &str) -> Result<Self> {
        let file = folder.join(Self::FILE);
        let place = |offset: usize| format!("{}:{}", file.display(), source[..offset].split('\n').count());
        let written: Written = toml::from_str(source).map_err(|error| {
            let line = place(error.span().map_or(0, |span| span.start));
            Error::refused(without_values(error.message())).at(line).hint("fix that line")
        })?;
        let WrittenDashboard { listen, public_url } = written.dashboard;
        let is_web =
            |address: &String| url::Url::parse(address).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
        if !public_url.iter().all(is_web) {
            let error = Error::refused("public_url is not a web address").at(file.display());
            return Err(error.hint("write it like https://example.com/fairway"));
        }
        let dashboard = Dashboard { listen: listen.unwrap_or(Dashboard::default().listen), public_url };
        let mut list = Self { folder: folder.into(), dashboard, entries: Vec::new(), mistakes: Vec::new() };
        let mut projects: Vec<_> = written.projects.into_iter().collect();
        projects.sort_by_key(|(name, _)| name.span().start);
        for (name, table) in projects {
            let entry = Entry::parse(folder, name.get_ref(), table, list.dashboard.public_url.as_deref());
            match entry.and_then(|entry| list.require_new(&entry).map(|()| entry)) {
                Ok(entry) => list.entries.push(entry),
                Err(error) => list.mistakes.push(error.at(place(name.span().start))),
            }
        }
        list.entries.sort_by(|one, other| one.name.cmp(&other.name));
        Ok(list)
    }

    fn require_new(&self, entry: &Entry) -> Result<()> {
        let is_same = |known: &&Entry| known.name == entry.name || known.config_path() == entry.config_path();
        self.entries.iter().find(is_same).map_or(Ok(()), |known| {
            Err(Error::conflict(format!("this project is already listed as {}", known.name)).hint("delete one entry"))
        })
    }

    pub fn variables_file(folder: &Path, name: &ProjectName) -> PathBuf {
        folder.join(format!("env/{name}.env"))
    }

    pub fn named(&self, name: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.name.as_str().eq_ignore_ascii_case(name))
    }

    pub fn entry_of(&self, project: &Project) -> Option<&Entry> {
        let own = project.config_path.canonicalize().unwrap_or(project.config_path.clone());
        let is_own = |config: PathBuf| config.canonicalize().unwrap_or(config) == own;
        // The usual case looks at no other project's disk, which may hang.
        let as_typed = self.entries.iter().find(|entry| entry.config_path() == own);
        as_typed.or_else(|| {
            self.entries
                .iter()
                .find(|entry| is_own(entry.site().map_or_else(|_| entry.config_path(), |site| site.config)))
        })
    }

    /// Where `dashboard --all` serves the project, with no slash at the end.
    pub fn address_of(&self, entry: &Entry, project: Option<&Project>) -> String {
        let public = entry.mount.public_url(project.and_then(|project| project.config.dashboard.public_url.as_deref()));
        public.unwrap_or_else(|| format!("http://{}{}", self.dashboard.listen, entry.mount.path))
    }
}

fn read_if_there(path: &Path) -> Result<Option<String>> {
    match text::read_file(path, limits::CONFIG_BYTES) {
        Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
        read => read.map(Some),
    }
}

/// Serde quotes a string that it did not expect.
fn without_values(message: &str) -> String {
    match message.split_once('"').zip(message.rsplit_once('"')) {
        Some(((before, _), (_, after))) if message.starts_with("invalid") => format!("{}{after}", before.trim_end()),
        _ => message.trim().into(),
    }
}
