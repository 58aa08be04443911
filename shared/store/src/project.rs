//! Finds a project's config and database from wherever the caller is.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, SystemTime};

use fairway_database::Location;
use fairway_model::config::Config;
use fairway_model::{Error, Result, Span, limits, text};

pub const CONFIG_PATH: &str = ".fairway/config.toml";

/// A config that changed this recently may be half saved.
const SAVING: Duration = Duration::from_millis(50);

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
        let source = read_saved(&config_path, SystemTime::now, sleep)?;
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
        if *text::read_file(&self.config_path, limits::CONFIG_BYTES)? == *self.config_source {
            return Ok(false);
        }
        let source = read_saved(&self.config_path, SystemTime::now, sleep)?;
        if *source == *self.config_source {
            return Ok(false);
        }
        self.config = Config::parse(&source, &self.config_path)?.into();
        self.config_source = source.into();
        Ok(true)
    }
}

/// Reads a config once it has stopped changing. The start of one is valid too, with every later gate off.
fn read_saved(path: &Path, now: impl Fn() -> SystemTime, mut pause: impl FnMut(Duration)) -> Result<String> {
    for _ in 0..100 {
        let (asked, source) = (now(), text::read_file(path, limits::CONFIG_BYTES)?);
        let file = fs::metadata(path).ok().filter(fs::Metadata::is_file);
        let settles = file.and_then(|file| (file.modified().ok()? + SAVING).duration_since(asked).ok());
        // A time far ahead comes from another clock, and not from a save.
        if let Some(left) = settles.filter(|&left| left < 2 * SAVING) {
            pause(left);
        } else if source.lines().map(str::trim).all(|line| line.is_empty() || line.starts_with('#')) {
            let hint = "restore it; for the defaults, which have no gates, write [fairway] in it";
            return Err(Error::refused(format!("{} is empty", path.display())).hint(hint));
        } else {
            return Ok(source);
        }
    }
    Err(Error::try_again(format!("{} keeps changing", path.display())))
}

pub fn current_folder() -> Result<PathBuf> {
    std::env::current_dir().map_err(|error| Error::file("read", Path::new("the current folder"), &error))
}

/// The config that governs `cwd`. In a git worktree that is the main checkout's, so a branch cannot loosen its gates.
pub fn nearest_config(cwd: &Path) -> Option<PathBuf> {
    // A project whose config is missing, as it is while an editor replaces it, must not pass for the one above.
    let is_project = |config: &PathBuf| config.is_file() || config.with_file_name("state.db").is_file();
    in_main_checkout(cwd).ancestors().map(|folder| folder.join(CONFIG_PATH)).find(is_project)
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

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn a_config_that_is_being_saved_is_read_once_it_is_whole() {
        let (file, whole) = (tempfile::NamedTempFile::new().unwrap(), "[gates]\nrequire_evidence_before_done = true\n");
        let clock = Cell::new(SystemTime::UNIX_EPOCH);
        let mut saves = ["", "[gates]\n", whole].into_iter();
        let mut save_more = |passed: Duration| {
            clock.set(clock.get() + passed + Duration::from_millis(1));
            if let Some(saved) = saves.next() {
                fs::write(&file, saved).and_then(|()| file.as_file().set_modified(clock.get())).unwrap();
            }
        };
        save_more(Duration::from_secs(1));
        assert_eq!(read_saved(file.path(), || clock.get(), save_more).unwrap(), whole);
    }
}
