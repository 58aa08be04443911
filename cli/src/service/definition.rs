//! What a service runs, and with which variables. A manager gives it almost none of a shell's.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use fairway_host::{steers_an_agent, variable};
use fairway_model::{Error, Result};
use fairway_store::ProjectList;

use super::manager::Server;

/// Marks a file as ours to replace.
pub const AUTHOR: &str = "Written by `fairway service install`";
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
pub const RESTART_SECONDS: u32 = 3;

/// These say where files are, and how to show a time.
const FOR_BOTH: [&str; 6] = ["HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "SSL_CERT_FILE", "SSL_CERT_DIR", "TZ"];
const FOR_WATCHER: [&str; 5] = ["NODE_EXTRA_CA_CERTS", "TMUX_TMPDIR", "GIT_CONFIG_GLOBAL", "LANG", "LC_ALL"];
const SYSTEM_FOLDERS: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];

pub struct Definition {
    pub server: Server,
    pub program: String,
    pub arguments: &'static [&'static str],
    pub variables: BTreeMap<String, String>,
}

impl Definition {
    pub fn of(server: Server, list: &ProjectList) -> Result<Self> {
        let program = own_program()?;
        let is_wanted = |name: &String| {
            FOR_BOTH.contains(&name.as_str())
                || name.starts_with("PG") && !name.contains("PASSWORD")
                || server == Server::Watcher && (FOR_WATCHER.contains(&name.as_str()) || steers_an_agent(name))
        };
        let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()).filter(is_wanted);
        let mut variables: BTreeMap<_, _> = names.filter_map(|name| Some((name.clone(), variable(&name)?))).collect();
        variables.insert("PATH".into(), search_path(&program, list));
        if let Some((name, _)) = variables.iter().find(|(_, value)| value.contains(char::is_control)) {
            return Err(Error::refused(format!("{name} has a control character in it")).hint("correct it, or unset it"));
        }
        let arguments: &[&str] = match server {
            Server::Watcher => &["watch", "--send", "--all"],
            Server::Dashboard => &["dashboard", "--all"],
        };
        Ok(Self { server, program: plain(&program)?.into(), arguments, variables })
    }
}

/// A path that a service's file can hold.
pub fn plain(path: &Path) -> Result<&str> {
    let refused = || Error::refused(format!("a service cannot name {path:?}")).hint("use a path that is plain text");
    path.to_str().filter(|path| !path.contains(char::is_control)).ok_or_else(refused)
}

/// This program, by the name that the `PATH` has for it. A package manager's link outlasts the version behind it.
fn own_program() -> Result<PathBuf> {
    let own = std::env::current_exe().and_then(|own| own.canonicalize());
    let own = own.map_err(|error| Error::file("find", "fairway".as_ref(), &error))?;
    let is_own = |named: &PathBuf| named.is_absolute() && named.canonicalize().is_ok_and(|real| real == own);
    Ok(which::which("fairway").ok().filter(is_own).map(lasting).unwrap_or(own))
}

/// A version manager can give each shell a link of its own, in a folder that goes at logout.
fn lasting(path: PathBuf) -> PathBuf {
    let is_passing = variable("XDG_RUNTIME_DIR").is_some_and(|folder| path.starts_with(folder));
    if is_passing { path.canonicalize().unwrap_or(path) } else { path }
}

/// The shell's, which finds git, tmux and the agents. It leaves out what is in a project, since agents write there.
fn search_path(program: &Path, list: &ProjectList) -> String {
    let real = |path: &Path| path.canonicalize().unwrap_or(path.into());
    let home = std::env::home_dir().map(|home| real(&home));
    let projects = list.entries.iter().map(|entry| real(&entry.path));
    let projects: Vec<_> = projects.filter(|project| Some(project) != home.as_ref()).collect();
    let is_safe = |folder: &PathBuf| folder.is_absolute() && !projects.iter().any(|it| real(folder).starts_with(it));
    let typed = std::env::var_os("PATH").unwrap_or_default();
    let mut folders: Vec<_> = std::env::split_paths(&typed).filter(is_safe).map(lasting).collect();
    // Agents run `fairway`, and must find this one.
    let found = folders.iter().map(|folder| folder.join("fairway")).find(|path| path.is_file());
    if found.as_deref() != Some(program) {
        folders.splice(..0, program.parent().map(Into::into));
    }
    let mut kept = Vec::new();
    for folder in folders.iter().filter_map(|folder| plain(folder).ok()).chain(SYSTEM_FOLDERS) {
        if !kept.contains(&folder) && !folder.contains(':') {
            kept.push(folder);
        }
    }
    kept.join(":")
}
