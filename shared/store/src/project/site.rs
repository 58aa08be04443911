//! Which project governs a folder.

use std::path::{Path, PathBuf};

use fairway_model::{Error, Result};

use super::checkout::Checkout;
use super::keeping::{SHELTER, kept_config};

pub const CONFIG_PATH: &str = ".fairway/config.toml";

/// How many repos can lie within each other. It also ends a loop of worktrees.
const MOST_NESTED: usize = 32;

/// Where a project is.
#[derive(Debug, Clone)]
pub struct Site {
    /// The folder that its database's path starts from.
    pub root: PathBuf,
    pub config: PathBuf,
    /// The main checkout has no config, so a worktree's own stands in.
    pub is_of_a_branch: bool,
}

impl Site {
    pub fn of_config(config: PathBuf) -> Self {
        let folder = config.parent().unwrap_or(&config);
        Self {
            root: folder.parent().filter(|_| folder.ends_with(".fairway")).unwrap_or(folder).into(),
            config,
            is_of_a_branch: false,
        }
    }

    /// The project at or above `cwd`. In a git worktree that is the main checkout's, so all share one database.
    pub fn around(cwd: &Path) -> Result<Self> {
        let mut folder = cwd.to_owned();
        for _ in 0..MOST_NESTED {
            let Some(checkout) = Checkout::around(&folder)? else { break };
            if let Some(site) = Self::in_repo(&checkout, &folder) {
                return Ok(site);
            }
            folder = checkout.home.parent().unwrap_or(&checkout.home).into();
        }
        Self::at_or_above(&folder).ok_or_else(|| {
            Error::not_found(format!("no Fairway project in {} or above it", cwd.display()))
                .hint("run `fairway init`, or pass --config")
        })
    }

    /// Without regard to git.
    pub(super) fn at_or_above(folder: &Path) -> Option<Self> {
        folder.ancestors().find(|root| is_project(root)).map(|root| Self::of_config(root.join(CONFIG_PATH)))
    }

    /// Where `init` puts a project: the repo's own if it has one, so that its worktrees never get a second database.
    pub fn to_initialise(cwd: &Path) -> Result<Self> {
        let Some(checkout) = Checkout::around(cwd)? else { return Ok(Self::of_config(cwd.join(CONFIG_PATH))) };
        Ok(Self::in_repo(&checkout, cwd).unwrap_or_else(|| {
            let within = cwd.strip_prefix(&checkout.top).unwrap_or(Path::new(""));
            let main = checkout.trunk_worktree().unwrap_or(checkout.home.clone());
            Self {
                root: joined(&checkout.home, within),
                config: main.join(within).join(CONFIG_PATH),
                is_of_a_branch: false,
            }
        }))
    }

    fn in_repo(checkout: &Checkout, folder: &Path) -> Option<Self> {
        let trunk = checkout.trunk_worktree();
        folder.strip_prefix(&checkout.top).ok()?.ancestors().find_map(|within| {
            let root = joined(&checkout.home, within);
            let config_in = |top: &PathBuf| Some(top.join(within).join(CONFIG_PATH)).filter(|config| config.is_file());
            let config = trunk.iter().chain([&checkout.home]).find_map(config_in);
            // A worktree's own config may be a branch's, so it comes last.
            let own =
                config.is_none().then(|| config_in(&checkout.top)).flatten().filter(|_| !kept_config(&root).is_file());
            let is_of_a_branch = own.is_some();
            let config = config.or(own).or_else(|| is_project(&root).then(|| root.join(CONFIG_PATH)))?;
            Some(Self { root, config, is_of_a_branch })
        })
    }

    /// The config, or while that is missing, as it is on a branch from before it was added, the last one that was used.
    pub fn config_in_force(&self) -> PathBuf {
        let is_missing = || self.config.ends_with(CONFIG_PATH) && !self.config.exists();
        is_missing()
            .then(|| kept_config(&self.root))
            .filter(|kept| kept.is_file())
            .unwrap_or_else(|| self.config.clone())
    }
}

/// With no slash at its end when `within` is empty.
fn joined(folder: &Path, within: &Path) -> PathBuf {
    folder.components().chain(within.components()).collect()
}

/// A project whose config is missing, as it is while an editor replaces it, must not pass for the one above.
fn is_project(root: &Path) -> bool {
    ["config.toml", "state.db", SHELTER].iter().any(|name| root.join(".fairway").join(name).exists())
}
