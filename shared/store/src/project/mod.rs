//! Finds a project's config and database from wherever the caller is.

mod checkout;
pub mod keeping;
mod mount;
mod site;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, SystemTime};

use fairway_database::Location;
use fairway_model::config::Config;
use fairway_model::{Error, Layout, Result, Span, limits, text};

use checkout::Checkout;
pub use checkout::in_main_checkout;
use keeping::{Keeping, backups_of, is_stray, kept_config, refuse_if_moved, sheltered};
pub use mount::Mount;
pub use site::{CONFIG_PATH, Site};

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
    pub keeping: Keeping,
    /// For a project that is served as one of the user's list.
    pub mount: Option<Mount>,
}

impl Project {
    /// Opens the project around the current folder. `config` and `database` are `--config` and `--db`.
    pub fn find(config: Option<&Path>, database: Option<&str>) -> Result<Self> {
        Self::find_from(&current_folder()?, config, database).map(Self::with_automatic_backups)
    }

    /// Like [`Project::find`], with nothing taken from the environment, and so with no automatic backups.
    pub fn find_from(cwd: &Path, config: Option<&Path>, database: Option<&str>) -> Result<Self> {
        Self::at(locate(cwd, config, database)?, cwd, database)
    }

    /// For work on the database alone, such as ending a share link, which a broken config must not stop.
    pub fn find_despite_config(config: Option<&Path>, database: Option<&str>) -> Result<Self> {
        Self::find(config, database).or_else(|error| {
            let cwd = current_folder()?;
            let site = locate(&cwd, config, database)?;
            let read = |path: &Path| text::read_file(path, limits::CONFIG_BYTES).ok();
            let last_good = read(&kept_config(&site.root)).filter(|source| Config::parse(source, &site.config).is_ok());
            let broken = read(&site.config).unwrap_or_default();
            let db_path = broken.lines().find(|line| line.trim_start().starts_with("db_path")).unwrap_or_default();
            let source = last_good.unwrap_or_else(|| format!("[fairway]\n{db_path}"));
            let mut project = Self::parse(site, source, &cwd, database).map_err(|_| error)?.with_automatic_backups();
            project.keeping.config_is_stand_in = true;
            Ok(project)
        })
    }

    pub fn at(site: Site, cwd: &Path, database: Option<&str>) -> Result<Self> {
        let source = read_saved(&site.config_in_force(), SystemTime::now, sleep)?;
        Self::parse(site, source, cwd, database)
    }

    fn parse(site: Site, source: String, cwd: &Path, database: Option<&str>) -> Result<Self> {
        let Site { root, config: config_path, is_of_a_branch } = site;
        let config = Config::parse(&source, &config_path)?;
        let named = root.join(&config.fairway.db_path);
        let chosen = database.filter(|typed| !typed.is_empty()).map(|typed| Location::parse(typed, cwd)).transpose()?;
        if chosen.is_none() {
            refuse_if_moved(&named)?;
        }
        let is_the_own =
            |path: &Path| path == named && !is_stray(&named) || Location::File(sheltered(&named)).is_file(path);
        let other = chosen.filter(|chosen| !chosen.file().is_some_and(is_the_own));
        let in_repo = Checkout::around(&root).ok().flatten().map(|checkout| checkout.common);
        let keeping = Keeping {
            repo: in_repo.or_else(|| Some(Checkout::around(cwd).ok()??.common).filter(|bare| root.starts_with(bare))),
            named: other.is_none().then(|| named.clone()),
            backups: None,
            config_is_stand_in: is_of_a_branch,
        };
        let (config_source, config, database) = (source.into(), config.into(), Location::File(named.clone()));
        let project =
            Self { root, cwd: cwd.into(), config_path, config_source, config, database, keeping, mount: None };
        Ok(Self { database: other.unwrap_or_else(|| Location::File(project.file_behind(&named))), ..project })
    }

    pub fn with_automatic_backups(mut self) -> Self {
        self.keeping.backups = self.keeping.named.as_ref().and_then(|_| backups_of(&self.root, &self.config_path));
        self
    }

    /// Every link then leads under `mount`.
    pub(crate) fn mounted(mut self, mount: Mount) -> Self {
        self.mount = Some(mount);
        self.apply_mount();
        self
    }

    fn apply_mount(&mut self) {
        if let Some(mount) = &self.mount {
            let address = &mut Arc::make_mut(&mut self.config).dashboard.public_url;
            *address = mount.public_url(address.as_deref());
        }
    }

    /// The same project on a file that is not its own database, such as one that is being built.
    pub fn on_scratch_file(&self, path: PathBuf) -> Self {
        Self { database: Location::File(path), keeping: Keeping::default(), ..self.clone() }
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
        let file = Site { root: self.root.clone(), ..Site::of_config(self.config_path.clone()) }.config_in_force();
        if *text::read_file(&file, limits::CONFIG_BYTES)? == *self.config_source {
            return Ok(false);
        }
        let source = read_saved(&file, SystemTime::now, sleep)?;
        if *source == *self.config_source {
            return Ok(false);
        }
        self.config = Config::parse(&source, &self.config_path)?.into();
        self.config_source = source.into();
        self.apply_mount();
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

fn locate(cwd: &Path, config: Option<&Path>, database: Option<&str>) -> Result<Site> {
    match config {
        Some(path) => Ok(Site::of_config(cwd.join(path))),
        // A worktree may be mounted without its repo. With the database given, it cannot start a second one.
        None if database.is_some() => Site::around(cwd).or_else(|error| Site::at_or_above(cwd).ok_or(error)),
        None => Site::around(cwd),
    }
}

impl From<&Project> for Layout {
    fn from(project: &Project) -> Self {
        Self {
            root: project.root.clone(),
            cwd: project.cwd.clone(),
            config_path: project.config_path.clone(),
            config_source: project.config_source.clone(),
            config: project.config.clone(),
            database_file: project.database.file().map(Into::into),
        }
    }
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
