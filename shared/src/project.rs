//! Finds a project's config and database from wherever the caller is.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::config::Config;
use crate::store::Location;
use crate::{Error, Result, Span, limits, text};

pub const CONFIG_PATH: &str = ".fairway/config.toml";

#[derive(Debug, Clone)]
pub struct Project {
    pub root: PathBuf,
    /// Where the caller is, which decides the worktree that git is asked about.
    pub cwd: PathBuf,
    pub config_path: PathBuf,
    /// The text of the last good config.
    pub config_source: Arc<str>,
    pub config: Arc<Config>,
    pub database: Location,
}

impl Project {
    /// Opens the project around the current folder. `config` and `database` are `--config` and `--db`.
    pub fn find(config: Option<&Path>, database: Option<&str>) -> Result<Self> {
        Self::find_from(&current_folder()?, config, database)
    }

    pub fn find_from(cwd: &Path, config: Option<&Path>, database: Option<&str>) -> Result<Self> {
        let config_path = match config {
            Some(path) => cwd.join(path),
            None => nearest_config(cwd).ok_or_else(|| {
                Error::not_found(format!("no Fairway project in {} or above it", cwd.display()))
                    .hint("run `fairway init`, or pass --config")
            })?,
        };
        let source = text::read_file(&config_path, limits::CONFIG_BYTES)?;
        let config = Config::parse(&source, &config_path)?;
        let folder = config_path.parent().unwrap_or(cwd);
        let root = folder.parent().filter(|_| folder.ends_with(".fairway")).unwrap_or(folder).to_owned();
        let database = match database.filter(|typed| !typed.is_empty()) {
            Some(typed) => Location::parse(typed, cwd)?,
            None => Location::File(root.join(&config.fairway.db_path)),
        };
        Ok(Self { root, cwd: cwd.into(), config_path, config_source: source.into(), config: config.into(), database })
    }

    pub fn name(&self) -> String {
        let folder = || self.root.file_name().unwrap_or_default().to_string_lossy().into_owned();
        self.config.fairway.project_name.clone().unwrap_or_else(folder)
    }

    /// For one command: how long work and memory may go without news, in place of what the config says.
    pub fn override_staleness(&mut self, work: Option<Span>, memory: Option<Span>) {
        if work.or(memory).is_some() {
            // In a config zero turns staleness off, and on a command line it means "of any age".
            let at_least_a_moment = |span: Span| span.max(Span::from_millis(1));
            let windows = &mut Arc::make_mut(&mut self.config).coordinator;
            windows.checkpoint_stale_after = work.map_or(windows.checkpoint_stale_after, at_least_a_moment);
            windows.memory_stale_after = memory.map_or(windows.memory_stale_after, at_least_a_moment);
        }
    }

    /// Takes up an edited config, and says whether there was one. A broken edit keeps the last good config.
    pub fn reload(&mut self) -> Result<bool> {
        let source = text::read_file(&self.config_path, limits::CONFIG_BYTES)?;
        if *source == *self.config_source {
            return Ok(false);
        }
        // An editor that truncates and then writes must not switch every gate off in between.
        if source.trim().is_empty() {
            return Err(Error::refused(format!("{} is empty", self.config_path.display())));
        }
        self.config = Config::parse(&source, &self.config_path)?.into();
        self.config_source = source.into();
        Ok(true)
    }
}

pub fn current_folder() -> Result<PathBuf> {
    std::env::current_dir().map_err(|error| Error::file("read", Path::new("the current folder"), &error))
}

/// The config that governs `cwd`. In a git worktree that is the main checkout's, so a branch cannot loosen its gates.
pub fn nearest_config(cwd: &Path) -> Option<PathBuf> {
    let above = |folder: &Path| folder.ancestors().map(|folder| folder.join(CONFIG_PATH)).find(|path| path.is_file());
    above(&in_main_checkout(cwd))
}

/// Where `init` keeps the config: a repo's own if it has one, so that its worktrees never get a second database.
pub fn config_to_initialise(cwd: &Path) -> PathBuf {
    let folder = in_main_checkout(cwd);
    let top = folder.ancestors().find(|top| top.join(".git").exists());
    let in_this_repo = |path: &PathBuf| top.is_some_and(|top| path.starts_with(top));
    nearest_config(cwd).filter(in_this_repo).unwrap_or_else(|| folder.join(CONFIG_PATH))
}

/// The folder of the main checkout that corresponds to `folder`. Read from git's files, so that git is not needed.
pub fn in_main_checkout(folder: &Path) -> PathBuf {
    let mapped = || {
        let top = folder.ancestors().find(|top| top.join(".git").exists())?;
        let pointer = fs::read_to_string(top.join(".git")).ok()?;
        let private = top.join(pointer.strip_prefix("gitdir:")?.trim());
        let common = private.join(fs::read_to_string(private.join("commondir")).ok()?.trim()).canonicalize().ok()?;
        // A bare repo has no checkout of its own: its worktrees share a project kept inside it.
        let main = common.parent().filter(|_| common.ends_with(".git")).unwrap_or(&common);
        Some(main.join(folder.strip_prefix(top).ok()?))
    };
    mapped().unwrap_or_else(|| folder.to_owned())
}
