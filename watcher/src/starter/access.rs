//! What a started agent's shell may write, and may not read. It is settled as the watcher starts, like the rest of its permits.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use fairway_host::{ProjectRepo, Remote, Workplace, state_folder};
use fairway_model::config::Start;
use fairway_model::sessions::Duty;
use fairway_store::{Project, ProjectList};

/// What every agent of the project needs outside its own folder.
pub struct Surroundings {
    /// With none, the project has no git.
    pub git_folder: Option<PathBuf>,
    remote: Option<Remote>,
    /// Where authors merge, unless they push.
    trunk_checkout: Option<PathBuf>,
    /// The user's own list of files that git ignores.
    pub ignored: Option<PathBuf>,
    database_folder: Option<PathBuf>,
    config: PathBuf,
    /// What each entry of a `writable` led to.
    named: HashMap<String, PathBuf>,
}

pub struct Access {
    /// Besides the folder that it runs in.
    pub writable: Vec<PathBuf>,
    /// Within those, what would make git run a program outside the sandbox, and Fairway's config.
    pub protected: Vec<PathBuf>,
    /// The folders that hold the watcher's credentials, which it may not even read.
    pub hidden: Vec<PathBuf>,
}

impl Surroundings {
    pub fn of(project: &Project) -> Self {
        let repo = ProjectRepo::open(project).and_then(Result::ok);
        let named = project.config.starts().flat_map(|(_, start)| &start.writable).filter_map(|typed| {
            let in_home = typed.strip_prefix("~/").zip(std::env::home_dir()).map(|(within, home)| home.join(within));
            let found = in_home.unwrap_or_else(|| project.root.join(typed)).canonicalize();
            let found = found.inspect_err(|error| tracing::warn!("started agents cannot write {typed:?}: {error}"));
            Some((typed.clone(), found.ok()?))
        });
        Self {
            named: named.collect(),
            config: project.config_path.clone(),
            git_folder: repo.as_ref().map(|repo| repo.git_folder().into()),
            remote: repo.as_ref().and_then(ProjectRepo::remote),
            trunk_checkout: repo
                .as_ref()
                .and_then(ProjectRepo::trunk_checkout)
                .filter(|_| !project.config.authors_push()),
            ignored: repo.as_ref().and_then(ProjectRepo::excludes_file),
            database_folder: project.database.file().and_then(|file| file.parent()?.canonicalize().ok()),
        }
    }

    /// What an author has to write in order to merge or to push.
    pub fn merge_folders(&self) -> impl Iterator<Item = &Path> {
        let remote = if let Some(Remote::Folder(folder)) = &self.remote { Some(folder) } else { None };
        self.trunk_checkout.iter().chain(remote).map(PathBuf::as_path)
    }

    /// `approved` are the files whose change has been approved, from the top of the repo.
    pub fn access(&self, start: &Start, duty: Duty, workplace: &Workplace, approved: &[String]) -> Access {
        let merges_in = || self.merge_folders().filter(|_| duty == Duty::Author);
        let named = start.writable.iter().filter_map(|typed| self.named.get(typed).cloned());
        let commits_in = self.git_folder.as_deref().filter(|_| duty != Duty::Reviewer);
        let needed = [Some(&*workplace.top), commits_in, workplace.git_folder.as_deref()];
        let writable = named
            .chain(merges_in().chain(needed.into_iter().flatten()).map(Into::into))
            .chain(self.database_folder.clone());

        let repos =
            self.git_folder.as_deref().into_iter().chain(merges_in().filter(|folder| folder.join("objects").is_dir()));
        // A sandbox can guard only a folder that is there.
        let repos = repos.inspect(|repo| drop(std::fs::create_dir(repo.join("hooks"))));
        let settings = repos.flat_map(|repo| ["config", "hooks"].map(|name| repo.join(name)));
        let pointers = workplace.git_folder.iter().flat_map(|own| [own.join("commondir"), workplace.top.join(".git")]);
        // Git has to replace the config in order to merge a change to it.
        let lands_config = merges_in().any(|top| approved.iter().any(|path| top.join(path) == self.config));
        let config = (!lands_config).then(|| self.config.clone());
        let credentials = [ProjectList::folder().ok(), state_folder("phone").ok()].into_iter().flatten();
        let is_needed =
            |folder: &PathBuf| self.database_folder.iter().chain([&self.config]).any(|it| it.starts_with(folder));
        Access {
            hidden: credentials.flat_map(|folder| folder.canonicalize()).filter(|it| !is_needed(it)).collect(),
            // An agent may have put a link in a folder's place since.
            writable: writable.filter(|path| path.canonicalize().is_ok_and(|real| real == *path)).collect(),
            protected: settings.chain(pointers).chain(config).flat_map(|path| path.canonicalize()).collect(),
        }
    }
}
